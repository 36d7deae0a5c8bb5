"""The queue, and the verdicts that people's answers make."""

from dataclasses import asdict
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db.models import F

from common.errors import Refusal
from matching.authorship import shared_author
from matching.models import Verdict
from matching.outcomes import DISMISSED_DOUBT
from matching.review.answering import case_of
from matching.review.invitations import invited_pair
from matching.review.queue import SAMPLE_ONE_IN, Reviewer, next_pair, reviews_left
from registry.operations.redaction import redact
from tests.matching.examples import ANTS, BONE, ON_CACHES, RESTATES_ANTS, RESTATES_BONE
from tests.matching.world import candidate_text, logged, review
from timestamps.models import Body

DISCOVERY = "independent_discovery"


def work_through(world, reviewer, **answers):
    seen = []
    while pair := next_pair(reviewer):
        assert pair not in seen
        seen.append(pair)
        review(pair, reviewer, **answers)
        world.match()
    return seen


def test_the_likeliest_hits_come_first_and_none_twice(world, reviewer):
    ants = world.dream()
    known = world.matched(RESTATES_BONE, -50, world.dream(BONE))
    later, earlier = world.candidate(30, ants), world.candidate(-30, ants)
    hit = world.matched(RESTATES_ANTS, 40, ants)
    assert next_pair(reviewer, skipped=[hit.key]) == earlier
    assert work_through(world, reviewer) == [hit, earlier, later, known]


def test_the_case_hides_the_score_the_registrant_the_dates_and_the_control(world):
    pair = world.candidate(dream=world.dream(control=True))
    case = case_of(pair)
    hidden = (pair.score, "owner", pair.dream.public_id, pair.paper.submitted_at.date(), "control")
    assert not [secret for secret in hidden if str(secret) in str(asdict(case))]
    assert case.matching_sentences


def test_below_threshold_pairs_are_mixed_in_up_to_the_weekly_cap(world, reviewer, settings):
    settings.REVIEW_WEEKLY_CAP = 2 * SAMPLE_ONE_IN
    world.dream()
    for day in range(1, 11):
        world.paper(candidate_text(), day)
        world.paper(ON_CACHES, -day)
    world.match()
    seen = work_through(world, reviewer, same_mechanism=False)
    assert (len(seen), reviews_left()) == (2 * SAMPLE_ONE_IN, 0)
    assert [pair.grade for pair in seen].count("same_topic") == 2
    Verdict.objects.update(made_at=F("made_at") - timedelta(days=7))
    assert next_pair(reviewer)


def test_an_owners_review_stays_machine_and_cannot_overrule_an_outsider(world, reviewer):
    pair, owner = world.candidate(), Reviewer(world.owner.user)
    verdict = review(pair, owner)
    assert (verdict.by, verdict.basis, verdict.ledger_class) == ("owner", "machine", "")
    assert (next_pair(owner), next_pair(reviewer)) == (None, pair)
    assert review(pair, reviewer, same_mechanism=False).basis == "reviewed"
    with pytest.raises(Refusal) as refused:
        review(pair, owner)
    assert refused.value.status == 403


def test_prior_work_that_the_owner_dismissed_goes_to_a_reviewer(world, reviewer):
    prior = world.matched(RESTATES_ANTS, -50)
    hit = world.matched(RESTATES_ANTS, 50, prior.dream)
    review(prior, Reviewer(world.owner.user), same_mechanism=False)
    assert work_through(world, reviewer) == [hit, prior]
    assert not world.hits()


def test_an_invitation_works_once(world, capsys):
    pair = world.candidate()
    call_command("review_link", pair.dream.public_id.upper(), pair.paper.arxiv_id)
    token = capsys.readouterr().out.split("/")[-2]
    assert (invited_pair(token), invited_pair(f"{token}x")) == (pair, None)
    verdict = review(pair, Reviewer(None, invited=True))
    assert (verdict.by, verdict.basis) == ("guest", "reviewed")
    assert invited_pair(token) is None
    with pytest.raises(CommandError, match="not been matched"):
        call_command("review_link", pair.dream.public_id, "2701.99999")


def test_a_no_needs_a_reason_and_a_stale_form_is_refused(world, reviewer):
    pair = world.candidate()
    with pytest.raises(Refusal, match="reason"):
        review(pair, reviewer, same_mechanism=False, reason=" ")
    shown = case_of(pair).state
    review(pair, reviewer)
    with pytest.raises(Refusal) as refused:
        review(pair, reviewer, state=shown)
    assert refused.value.status == 409


@pytest.mark.parametrize(
    ("declared", "authors", "found"),
    [
        ("First Example", "A. Sample, F. Example and B. Test", "F. Example"),
        ("Example, First", r"First M. Ex\"{a}mple (Some Institute, Town)", r"First M. Ex\"{a}mple"),
        ("First Example", "Second Example, First Sample", None),
        (" ", "First Example", None),
        ("Łirst Exømple", r"{\L}irst Ex{\o}mple", r"{\L}irst Ex{\o}mple"),
        ("Fírst Examße", r"F\'{\i}rst Exam\ss e", r"F\'{\i}rst Exam\ss e"),
        ("First Exåmple", r"First Ex{\aa}mple", r"First Ex{\aa}mple"),
    ],
)
def test_names_are_compared_as_arxiv_writes_them(declared, authors, found):
    assert shared_author([declared], authors) == found


@pytest.mark.parametrize(("is_owner", "outcome"), [(True, "own_work"), (False, DISCOVERY)])
def test_a_name_declared_after_the_review_reopens_it(world, reviewer, is_owner, outcome):
    pair = world.matched(RESTATES_ANTS, authors="F. Example and A. Sample")
    review(pair, reviewer)
    world.owner.user.author_names = ["First Example"]
    world.owner.user.save()
    world.match(scheduled=True)
    assert (world.standing(pair).outcome, world.standing(pair).basis) == ("own_work", "machine")
    assert not world.hits()
    with pytest.raises(Refusal, match="own_work"):
        review(pair, reviewer)
    assert work_through(world, reviewer, own_work=is_owner) == [pair]
    assert (world.standing(pair).outcome, world.standing(pair).basis) == (outcome, "reviewed")


def test_a_shared_author_does_not_reopen_a_no(world, reviewer):
    world.owner.user.author_names = ["First Example"]
    world.owner.user.save()
    pair = world.candidate(authors="First Example")
    assert work_through(world, reviewer, same_mechanism=False) == [pair]
    assert pair.history.count() == 1


@pytest.mark.parametrize(
    "expected", [choice.value for choice in Verdict.LedgerClass] + ["chosen by the reviewer"]
)
def test_a_reviewed_hit_gets_a_ledger_class(world, reviewer, expected):
    sources = ["https://x.example/ants"] if expected == "built_on_known_literature" else []
    dream, answers, comments = world.dream(ANTS, public_sources=sources), {}, ""
    if expected == "literature_found_afterwards":
        world.candidate(-30, dream)
    elif expected == "machine_and_human_together":
        answers, comments = {"cites": True}, dream.public_id
    elif expected == "chosen by the reviewer":
        expected = answers["ledger_class"] = "built_on_known_literature"
    review(world.matched(RESTATES_ANTS, 30, dream, comments=comments), reviewer, **answers)
    assert logged()[-1].facts["ledger_class"] == expected


def test_redacting_a_review_takes_its_copies_and_leaves_its_answers(world, reviewer):
    pair = world.matched(RESTATES_ANTS, authors="First Example")
    review(pair, reviewer, reason="A private remark.")
    first = logged()[-1]
    world.owner.user.author_names = ["First Example"]
    world.owner.user.save()
    world.match()
    assert redact(first.id, "privacy") == 2
    assert not any(b"private remark" in bytes(body.data) for body in Body.objects.all())

    review(pair, reviewer, own_work=False, reason="A namesake.")
    redact(logged()[-1].id, "privacy")
    world.match()
    assert (world.standing(pair).is_hit, world.standing(pair).basis) == (True, "reviewed")


def test_an_owner_cannot_firmly_clear_prior_work(world, reviewer):
    earlier = world.matched(RESTATES_ANTS, day=-300)
    later = world.matched(RESTATES_ANTS, dream=earlier.dream)
    review(earlier, Reviewer(world.owner.user), same_mechanism=False)
    review(later, reviewer)
    assert DISMISSED_DOUBT in world.standing(later).doubts
    assert work_through(world, reviewer, same_mechanism=False) == [earlier]
    assert world.standing(later).is_hit and DISMISSED_DOUBT not in world.standing(later).doubts
