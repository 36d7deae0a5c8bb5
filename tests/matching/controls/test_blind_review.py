import re
from dataclasses import asdict

import pytest

from accounts.tokens import create_token
from common.errors import Refusal
from matching.controls.models import DecoyPair, DecoyVerdict
from matching.models import Pair
from matching.review.answering import case_of
from matching.review.queue import Reviewer, next_pair, reviews_left
from tests.matching.controls.support import (
    answer,
    area,
    decoy_pair,
    decoy_trial,
    match_all,
    restating,
)
from tests.matching.examples import ON_CACHES
from tests.matching.world import figures
from tests.registry.web.review import support as pages
from timestamps.log import log_size


@pytest.fixture
def candidates(world):
    """A real candidate, and a decoy's with a higher score."""
    dream, paper = area(world)[0], world.paper(ON_CACHES)
    match_all(world)
    for model, score in ((Pair, 0.5), (DecoyPair, 0.6)):
        model.objects.update(grade="same_topic")
        model.objects.filter(dream=dream).update(grade="candidate", score=score)
    return Pair.objects.get(dream=dream), decoy_pair(dream, paper)


def test_dreams_and_decoys_share_one_queue_and_one_cap(candidates, reviewer):
    real, decoy = candidates
    for who in (reviewer, Reviewer(reviewer.user, is_machine=True)):
        assert next_pair(who).key == decoy.key
        assert next_pair(who, [decoy.key]).key == real.key
    Pair.objects.update(score=0.7)
    assert next_pair(reviewer).key == real.key
    left = reviews_left()
    answer(decoy, reviewer)
    assert reviews_left() == left - 1
    with pytest.raises(Refusal, match="changed in the meantime"):
        answer(decoy, reviewer)
    assert decoy_trial(real.dream).firsts.discovery_reviewed > 30
    assert "reason" not in DecoyVerdict.objects.get().content


def test_the_pages_differ_only_in_the_dreams_words(candidates, client):
    client.force_login(pages.reviewer_named("reader"))
    forms, notices = [], []
    for pair in reversed(candidates):
        page = client.get("/review/")
        assert pages.hidden_fields(page)["pair"] == str(pair.key)
        form = re.search(r'<form id="answers".*?</form>', page.text, re.S)[0]
        forms.append(re.sub(r'type="hidden" name="\w+" value="[^"]*"', "", form))
        reply = pages.answer(client, **pages.YES)
        notices.append(re.search(r"Recorded\..*?</div>", reply.text, re.S)[0])
    assert (forms[0], notices[0]) == (forms[1], notices[1])


@pytest.mark.parametrize("machine", [False, True])
def test_the_api_answers_alike(candidates, outsider, machine):
    pages.reviewer_named("outsider")
    outsider.token = create_token(outsider.user, machine=machine)
    seen = []
    for pair in reversed(candidates):
        case = outsider.get("reviews/next").json()["pair"]
        assert case["dream"] == asdict(case_of(pair).idea)
        no = {"state": case["state"], "same_topic": True, "same_mechanism": False}
        full = no | {"quote": ON_CACHES[1], "reason": "Another method."}
        sent = [no, full | {"state": "stale"}, full, full]
        replies = [outsider.post(f"reviews/{case['key']}", one) for one in sent]
        shown = {name: case[name] for name in case.keys() - {"key", "state", "dream", "messages"}}
        seen.append((shown, [(reply.status_code, reply.json().get("detail")) for reply in replies]))
    assert seen[0] == seen[1]
    assert [status for status, _ in seen[0][1]][:3] == [422, 409, 201]


def test_an_owner_stands_to_a_decoy_as_to_its_dream(world, candidates, reviewer):
    real, decoy = candidates
    owner = Reviewer(world.owner.user)
    assert answer(decoy, owner).by == answer(real, owner).by == "owner"
    answer(decoy_pair(real.dream, real.paper), reviewer)
    with pytest.raises(Refusal, match="not open to your answer"):
        answer(decoy_pair(real.dream, real.paper), owner)


def test_a_decoy_gets_the_further_questions(world, reviewer):
    dream, other, *_ = area(world)
    world.owner.user.author_names = ["Ada Byron"]
    world.owner.user.save()
    first = world.publish(ON_CACHES, 10, authors="Ada Byron", comments=f"After {other.public_id}.")
    paper = world.revise(first, restating(dream), 50)
    match_all(world)
    pair = decoy_pair(dream, paper)
    assert (pair.verdict.paper_version, pair.verdict.own_work) == (2, True)
    case = case_of(pair)
    assert (case.first_abstract, case.shared_author) == (ON_CACHES[1], "Ada Byron")
    assert case.citation == case_of(Pair.objects.get(dream=dream)).citation is not None
    with pytest.raises(Refusal, match="first version"):
        answer(pair, reviewer)
    answer(pair, reviewer, first_version=True, cites=False, own_work=False)
    match_all(world)
    settled = decoy_pair(dream, paper).verdict
    assert (settled.by, settled.paper_version, settled.own_work) == ("reviewer", 1, False)


def test_the_judge_takes_both_by_score_and_logs_nothing_of_a_decoy(candidates, judge, settings):
    real, _ = candidates
    judge.says(same_mechanism=True)
    # A yes takes three calls.
    settings.JUDGE_DAILY_CALLS = 3
    size = log_size()
    assert figures("match")["hits"] == 0
    assert decoy_pair(real.dream, real.paper).verdict.by == "judge"
    assert log_size() == size + 1, "the judge's protocol"
    assert decoy_trial(real.dream).firsts.discovery_machine > 30
