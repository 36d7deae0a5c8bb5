import logging

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from matching.catalogue import lookups
from matching.catalogue.lookups import answer_lookups
from papers.models import Paper
from tests.matching.catalogue.support import KILNS, WHALES, embed, paper, register, verdict

PATH = "/dreams/closest/"
ABSTRACT = "We retire caches gradually, much as a potter lets kilns cool. Zymurgical misses fall."


@pytest.fixture
def dreams(owner):
    made = register(owner, **KILNS), register(owner, **WHALES)
    embed()
    return made


def test_an_abstract_finds_its_dream_and_is_kept_nowhere(dreams, caplog):
    kilns, whales = dreams
    reader = Client(enforce_csrf_checks=True)
    with caplog.at_level(logging.DEBUG), CaptureQueriesContext(connection) as queries:
        page = reader.post(PATH, {"text": f"{ABSTRACT}\0"})
    assert kilns.public_id in page.text and whales.public_id not in page.text
    assert "no-store" in page["Cache-Control"] and not page.cookies
    assert "zymurg" not in f"{queries.captured_queries} {[*map(vars, caplog.records)]}".lower()
    verdict(kilns, days=-30)
    assert "No dream comes close" in reader.post(PATH, {"text": ABSTRACT, "open": "1"}).text


def test_rare_words_stand_in_for_meaning(owner, client):
    kilns, whales = register(owner, **KILNS), register(owner, **WHALES)
    page = client.post(PATH, {"text": ABSTRACT}).text
    assert "unavailable" in page and kilns.public_id in page and whales.public_id not in page
    assert "No dream comes close" in client.post(PATH, {"text": "of the"}).text


def test_a_paper_that_is_held_has_an_address_to_share(dreams, client):
    held = paper(timezone.now(), "Cooling caches", ABSTRACT)
    for named in (f"https://arxiv.org/pdf/{held.arxiv_id}v2", f"arXiv: {held.arxiv_id}"):
        assert client.post(PATH, {"text": named}).url == f"{PATH}?arxiv={held.arxiv_id}"
    assert dreams[0].public_id in client.get(f"{PATH}?arxiv={held.arxiv_id}").text


def test_a_job_asks_arxiv_and_adds_nothing_to_the_papers_matched(dreams, client, arxiv):
    arxiv.add("2701.00009", "Cooling caches", ABSTRACT, timezone.now())
    address = f"{PATH}?arxiv=2701.00009"
    assert "Send the form" in client.get(address).text
    waiting = client.post(PATH, {"text": "2701.00009"}, follow=True)
    assert "Refresh" in waiting and not arxiv.requests
    client.post(PATH, {"text": "2701.00008"})
    answer_lookups()
    page = client.get(address)
    assert dreams[0].public_id in page.text and "Refresh" not in page
    assert "arXiv has no paper 2701.00008" in client.get(f"{PATH}?arxiv=2701.00008").text
    assert not Paper.objects.exists()


def test_a_failed_lookup_says_so_and_can_be_asked_again_within_limits(db, client, monkeypatch):
    monkeypatch.setattr(lookups, "_AN_HOUR_A_CLIENT", 2)
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    for _ in range(2):
        assert "Refresh" in client.post(PATH, {"text": "2701.00009"}, follow=True)
        answer_lookups()
        assert "could not be reached" in client.get(f"{PATH}?arxiv=2701.00009").text
    refused = client.post(PATH, {"text": "2701.00009"})
    assert refused.status_code == 429 and "Retry-After" in refused


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "Paste an abstract"), ("<b>", "not an arXiv id"), ("<b> " * 3000, "limit is 10,000")],
    ids=["empty", "one word", "long"],
)
def test_bad_input_is_explained_and_stays_text(db, client, text, cause):
    page = client.post(PATH, {"text": text})
    assert page.status_code == 400 and cause in page.text and "<b>" not in page.text
