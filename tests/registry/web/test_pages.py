import html
import re
from datetime import timedelta

import feedparser
import pytest
from django.utils import timezone

from common.heartbeats import record_success
from common.models import Heartbeat
from tests.live import ROOT

PAGES = ["/", "/dreams/", "/hits/", "/stats/", "/verify/", "/status/", "/log/", "/review/"]
FILES = ["/healthz", "/log/key", "/log/checkpoint", "/llms.txt", "/skill.md", "/static/site.css"]
MARKUP = '<script>alert("x")</script> {{ 7|add:7 }} & <b>bold</b>'


@pytest.mark.parametrize("path", PAGES + FILES)
def test_an_empty_registry_answers_everywhere(db, client, path):
    assert client.get(path).status_code == 200


def test_the_empty_feed_is_well_formed(db, client):
    feed = feedparser.parse(client.get("/feeds/hits.atom").content)
    assert (feed.bozo, feed.version, feed.entries) == (False, "atom10", [])


@pytest.mark.parametrize("path", [*PAGES, "/no-such-page"])
def test_every_page_says_when_the_chain_is_a_test_chain(db, client, settings, path):
    assert "regtest" in client.get(path).text
    settings.BITCOIN_NETWORK = "mainnet"
    assert "regtest" not in client.get(path).text


def test_users_text_stays_text(owner, client):
    fields = ("title", "mechanism", "testable_implication", "generator", "arm", "source", "band")
    dream = owner.dream(MARKUP, **dict.fromkeys(fields, MARKUP), public_sources=[MARKUP])
    owner.post(f"dreams/{dream['id']}/withdraw", {"reason": MARKUP})
    for path in ("/", "/dreams/", "/stats/", f"/dreams/{dream['id']}/", f"/dreams/?arm={MARKUP}"):
        page = client.get(path).text
        assert "<script>alert" not in page and "<b>" not in page
        assert MARKUP[:40] in html.unescape(page)


def test_a_claimed_date_is_shown_as_a_claim(owner, client):
    page = client.get(f"/dreams/{owner.dream(claimed_date='2001-01-01')['id']}/").text
    assert "2001-01-01 (the daemon's claim; not proven)" in page
    assert "No papers have been searched" in page


@pytest.mark.parametrize(
    ("path", "status"),
    [("/dreams/drmaaaaaaaaaaaaa/", 404), ("/dreams/?cursor=x", 400), ("/dreams/?arm=%00", 400)],
)
def test_a_bad_address_gets_a_page(db, client, path, status):
    assert client.get(path).status_code == status


def test_the_api_docs_load_nothing_from_elsewhere(db, client):
    response = client.get("/api/v1/docs")
    loaded = re.findall(r'(?:src|href)="([^"]+)"', response.text)
    assert loaded and all(client.get(path).status_code == 200 for path in loaded)
    assert all(path.startswith("/static/") for path in loaded)
    assert "default-src 'self'" in response["Content-Security-Policy"]


def test_the_limits_are_stated(db, client):
    described = client.get("/api/v1/openapi.json").json()["info"]["description"]
    for text in (described, client.get("/llms.txt").text):
        assert "1,000 dreams" in text and "10,000 new dreams" in text


def test_the_skills_example_registers(owner):
    skill = (ROOT / "skills" / "register-a-dream" / "SKILL.md").read_text()
    example = re.search(r"```json(.*?)```", skill, re.S)[1]
    assert owner.post("dreams", example).status_code == 201


def test_a_job_that_has_stopped_running_is_overdue(db, client):
    record_success("checkpoint")
    assert "overdue" not in client.get("/status/").text
    Heartbeat.objects.update(succeeded_at=timezone.now() - timedelta(hours=1))
    assert "overdue" in client.get("/status/").text
