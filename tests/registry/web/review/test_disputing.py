import pytest

from matching.models import Dispute
from tests.accounts.support import HOSTILE, browser_of, stays_text
from tests.registry.web.review.support import NO, SOURCE, YES, answer, make_pair, reviewer_named

PAPER = {"action": "paper", "paper": "arxiv.org/abs/2701.99999v2", "reason": "It was missed."}


@pytest.fixture
def theirs(outsider):
    return browser_of(outsider.user)


def test_a_dispute_is_listed_for_its_author_alone_until_and_after_review(owner, theirs):
    pair, reviewer = make_pair(owner), browser_of(reviewer_named("reviewer"))
    answer(reviewer, **YES)
    path, arxiv_id = f"{pair.dream.get_absolute_url()}dispute/", pair.paper.arxiv_id
    form = theirs.get(path, {"paper": arxiv_id}).text
    assert "Dispute a verdict" in form and f'value="{arxiv_id}"' in form
    listed = theirs.post(path, PAPER | {"paper": arxiv_id, "reason": HOSTILE}, follow=True)
    assert "awaits review" in listed.text and stays_text(listed)
    assert "Your reports" not in browser_of(owner.user).get(path).text
    assert stays_text(answer(reviewer, **NO, reason="Another mechanism."))
    assert "The verdict now: same idea, no" in theirs.get(path).text


def test_a_paper_that_is_not_held_waits_for_arxiv(owner, theirs):
    path = f"/dreams/{owner.dream()['id']}/dispute/"
    for _ in range(2):
        assert "awaits arXiv" in theirs.post(path, PAPER, follow=True).text
    assert Dispute.objects.get().arxiv_id == "2701.99999"
    assert stays_text(theirs.get(path, {"paper": f"{HOSTILE}\0"}))


@pytest.mark.parametrize(
    "form",
    [
        PAPER | {"paper": "the one about kilns"},
        PAPER | {"paper": "2701.99999\0"},
        PAPER | {"paper": "9" * 501},
        SOURCE | {"url": "javascript:alert(1)"},
        SOURCE | {"published": "9999-01-01"},
        SOURCE | {"published": "0001-01-01"},
        SOURCE | {"published": "\0"},
        SOURCE | {"title": "a\0"},
        SOURCE | {"passage": "a" * 10_001},
    ],
)
def test_a_refused_report_says_why_and_keeps_the_reason(owner, theirs, form):
    reply = theirs.post(f"/dreams/{owner.dream()['id']}/dispute/", form | {"reason": HOSTILE})
    assert reply.status_code == 422 and "errorlist" in reply.text and stays_text(reply)
    assert not Dispute.objects.exists()


def test_a_sealed_or_unknown_dream_takes_no_report(owner, theirs):
    seal = {"body_sha256": "0" * 64, "repeat_key": "0" * 64}
    id = owner.post("dreams", {"sealed": seal}).json()["id"]
    reply = theirs.post(f"/dreams/{id}/dispute/", PAPER)
    assert reply.status_code == 409 and "not public" in reply.text
    assert theirs.get("/dreams/drmaaaaaaaaaaaaa/dispute/").status_code == 404
