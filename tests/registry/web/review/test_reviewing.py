import re

import pytest
from django.test import Client

from accounts.models import User
from accounts.users import set_suspended
from matching.jobs import match
from matching.models import Pair, Verdict
from matching.review.invitations import invitation_url
from registry.web.review.marking import Marker
from tests.accounts.support import HOSTILE, browser_of, stays_text
from tests.registry.web.review.support import (
    NO,
    SOURCE,
    YES,
    answer,
    hidden_fields,
    make_pair,
    reviewer_named,
)

FURTHER = {"first_version", "cites", "own_work", "source_holds"}


@pytest.fixture
def reviewer(db):
    return browser_of(reviewer_named("reviewer"))


def further_questions(response):
    return FURTHER & set(re.findall(r'type="radio" name="(\w+)"', response.text))


def test_others_get_an_explanation_and_no_pair(owner, outsider):
    pair = make_pair(owner)
    suspended = reviewer_named("suspended")
    set_suspended(suspended, True)
    for client in (Client(), browser_of(outsider.user), browser_of(suspended)):
        reply = client.get("/review/")
        assert reply.status_code == 200 and "Taking part" in reply.text
        assert "kiln" not in reply.text and str(pair.key) not in reply.text
    assert "/sign-in/?next=/review/" in Client().get("/review/").text


def test_the_page_is_blind(owner, outsider, reviewer):
    cited = "We retire caches slowly, after {id}. See arXiv:2702.31415."
    pair = make_pair(owner, abstract=cited, control=True, generator="night-model", arm="shuffled")
    dream = pair.dream
    outsider.post(f"dreams/{dream.public_id}/disputes", {"paper": "2702.31415", "reason": "Hint!"})
    secrets = [dream.public_id, owner.user.registrant_id, "owner", "2702.31415", "Hint!"]
    secrets += ["0.61", "0.58", "candidate", "control", "night-model", "shuffled", "<time"]
    secrets += [str(dream.received.year), str(pair.paper.submitted_at.year)]
    refused = answer(reviewer, **NO)
    for reply in (reviewer.get("/review/"), refused, Client().get(invitation_url(pair))):
        assert "<mark>We retire caches slowly, after [this dream]</mark>" in reply.text
        # Random values could spell anything.
        shown = re.sub(r'name="(csrfmiddlewaretoken|pair|state)" value="[^"]*"', "", reply.text)
        assert [secret for secret in secrets if secret in shown] == []
    assert "Hint!" in answer(reviewer, **YES).text


def test_marks_overlap_and_never_break_the_escaping():
    marker = Marker("drmabcdefghijklm", None, ["a & b", "b <c>", "amp", ""])
    assert marker.html("x a & b <c> y") == "x <mark>a &amp; b &lt;c&gt;</mark> y"
    assert marker.html("DRMabcdef-\nghijklm, drmzzzzzzzzzzzzz") == "[this dream], [another dream]"


def test_texts_stay_text(owner, reviewer):
    make_pair(owner, HOSTILE, title=HOSTILE, mechanism=HOSTILE)
    reply = reviewer.get("/review/")
    assert stays_text(reply) and "<mark>&lt;script&gt;" in reply.text
    assert further_questions(reply) == set()


def test_an_answer_is_recorded_and_counted(owner, reviewer, settings):
    settings.REVIEW_WEEKLY_CAP = 2
    for number in range(3):
        make_pair(owner, f"Idea {number}.", score=1 - number / 10)
    assert "2 of 2 reviews left" in reviewer.get("/review/").text
    reply = answer(reviewer, **YES, ledger_class="built_on_known_literature")
    assert "Same idea: yes" in reply.text and "<code>reviewed</code>" in reply.text
    assert "Idea 1." in reply.text and "1 of 2 reviews left" in reply.text
    assert Verdict.objects.get().ledger_class == "built_on_known_literature"
    assert [hit["basis"] for hit in owner.get("hits").json()["items"]] == ["reviewed"]
    assert "Recorded" not in reviewer.get("/review/").text
    reply = answer(reviewer, **NO, reason="Another mechanism.")
    assert "Same idea: no" in reply.text and "weekly cap is reached" in reply.text


def test_an_owners_review_is_said_to_stay_machine(owner):
    make_pair(owner)
    reply = answer(browser_of(reviewer_named("owner")), **YES)
    assert "basis stays <code>machine</code>" in reply.text and "No pair is waiting" in reply.text
    assert Verdict.objects.get().basis == "machine"


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"reason": ""}, "a reason for each no"),
        ({"reason": "a\0"}, "Null characters"),
        ({"reason": "a" * 10_001}, "10000 characters"),
        ({"reason": HOSTILE, "contradicts": ""}, "Answer yes or no"),
        ({"reason": HOSTILE, "ledger_class": "\0"}, "valid choice"),
        ({"reason": HOSTILE, "state": "stale"}, "has changed"),
    ],
)
def test_a_refused_answer_keeps_what_was_typed(owner, reviewer, answers, message):
    make_pair(owner)
    reply = answer(reviewer, **NO | answers)
    assert reply.status_code in (409, 422) and message in reply.text
    assert re.search(r'name="same_mechanism" value="no"[^>]* checked', reply.text)
    assert answers["reason"] != HOSTILE or stays_text(reply)
    assert not Verdict.objects.exists()
    again = reviewer.post("/review/", hidden_fields(reply) | NO | {"reason": "Another."})
    assert again.status_code == 302 and Verdict.objects.exists()


def test_the_slower_of_two_reviewers_overwrites_nothing(owner, reviewer):
    make_pair(owner)
    opened = hidden_fields(reviewer.get("/review/"))
    answer(browser_of(reviewer_named("quick")), **YES)
    assert reviewer.post("/review/", opened | NO | {"reason": "No."}).status_code == 409
    assert Verdict.objects.get().same_idea


@pytest.mark.parametrize("key", ["", "\0", "0" * 32])
def test_a_pair_that_is_not_there_gets_a_message(reviewer, key):
    assert "no longer there" in reviewer.post("/review/", {"pair": key, **YES}, follow=True).text


def test_skipped_pairs_come_back_on_request(owner, reviewer):
    make_pair(owner, "First idea.", score=0.9)
    make_pair(owner, "Second idea.", score=0.8)
    assert "Second idea." in answer(reviewer, step="skip").text
    assert "Only the pairs that you skipped" in answer(reviewer, step="skip").text
    assert "First idea." in answer(reviewer, step="unskip").text
    assert not Verdict.objects.exists()


def test_a_citation_and_a_shared_author_are_asked_about(owner, reviewer):
    User.objects.filter(pk=owner.user.pk).update(author_names=["B. Writer"])
    pair = make_pair(owner, abstract="We retire caches as {id} proposes.", authors="B. Writer")
    match()
    reply = answer(reviewer, **YES)
    assert reply.status_code == 422 and further_questions(reply) == {"cites", "own_work"}
    assert pair.dream.public_id not in reply.text
    reply = answer(reviewer, **YES, cites="yes", own_work="no", reason="A namesake.")
    assert "Cites it: yes" in reply.text and "Own work: no" in reply.text
    assert owner.get("hits").json()["items"][0]["outcome"] == "adopted_from_registry"


def test_a_first_version_that_differs_is_asked_about(owner, reviewer):
    paper = make_pair(owner).paper
    paper.version = 2
    paper.save()
    paper.other_versions.create(version=1, title=paper.title, abstract=HOSTILE)
    reply = reviewer.get("/review/")
    assert further_questions(reply) == {"first_version"} and stays_text(reply)
    answer(reviewer, **YES, first_version="yes")
    assert Verdict.objects.get().version_checked


def test_an_outside_source_is_asked_about(owner, outsider, reviewer):
    id = owner.dream()["id"]
    browser_of(outsider.user).post(f"/dreams/{id}/dispute/", SOURCE | {"passage": HOSTILE})
    reply = reviewer.get("/review/")
    assert further_questions(reply) == {"source_holds"} and stays_text(reply)
    assert SOURCE["url"] in reply.text and SOURCE["published"] in reply.text
    answer(reviewer, **YES, source_holds="yes")
    assert owner.get(f"dreams/{id}").json()["verdicts"][0]["outcome"] == "already_known"


def test_an_outsider_reviews_one_pair_once(owner):
    other, pair = make_pair(owner, "Another idea."), make_pair(owner)
    link, guest = invitation_url(pair), Client(enforce_csrf_checks=True)
    opened = guest.get(link)
    assert opened["Referrer-Policy"] == "strict-origin" and "no-store" in opened["Cache-Control"]
    assert 'id="skip"' not in opened.text
    assert answer(guest, link, **NO).status_code == 422
    assert "<code>reviewed</code>" in answer(guest, link, **YES, pair=other.key).text
    verdict = Verdict.objects.get()
    assert (verdict.pair, verdict.by, verdict.reviewer) == (pair, "guest", None)
    assert guest.post(link, hidden_fields(opened) | YES).status_code == 410
    assert "Taking part" in guest.get("/review/").text


def test_an_owner_gains_nothing_from_an_outsiders_link(owner):
    answer(browser_of(owner.user), invitation_url(make_pair(owner)), **YES)
    assert Pair.objects.get().verdict.basis == "machine"


@pytest.mark.parametrize("token", ["x", "a:b:c", "%00", pytest.param("é" * 3000, id="long")])
def test_a_false_link_shows_no_pair(db, client, token):
    assert client.get(f"/review/invited/{token}/").status_code == 410
