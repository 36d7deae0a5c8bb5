from email.utils import format_datetime

import pytest
from django.core.management import CommandError

from common.http import Unreachable
from common.models import Heartbeat
from papers.fulltext import fetch_full_text, seconds_until_full_text
from papers.harvest import harvest_if_due
from papers.lookup import fetch_paper
from papers.models import Pause
from papers.pacing import OAI, seconds_paused
from papers.versions import fetch_version
from tests.papers.examples import JUNE, MAY, ago


def test_requests_keep_arxivs_pace_except_on_loopback(arxiv, sleeps, monkeypatch):
    arxiv.add("2405.00001", "A", "First.", MAY, html="<article>Text</article>")
    arxiv.revise("2405.00001", "Second.", JUNE)
    for _ in range(2):
        paper = fetch_paper("2405.00001")
        fetch_full_text("2405.00001", 1)
    assert (sleeps, seconds_until_full_text()) == ([], 0)

    monkeypatch.setattr("papers.pacing.is_loopback", lambda _: False)
    fetch_paper("2405.00001")
    fetch_full_text("2405.00001", 1)
    assert sleeps == []
    assert 3 < seconds_until_full_text() <= 15
    fetch_version(paper, 1)
    fetch_full_text("2405.00001", 1)
    assert 0 < sleeps[0] <= 3 < sleeps[1] <= 15
    assert all("/" in request.headers["Accept"] for request in arxiv.requests)


def test_a_short_retry_after_is_waited_out(arxiv, figures, sleeps):
    arxiv.override = lambda _: (503, "", {"Retry-After": "30"}) if not sleeps else None
    figures("harvest")
    assert len(sleeps) == 1
    assert seconds_paused(OAI) == 0


def test_endless_short_waits_end_in_failure(arxiv, figures, sleeps):
    arxiv.override = lambda _: (503, "", {"Retry-After": "1"})
    with pytest.raises(CommandError, match="HTTP 503"):
        figures("harvest")


@pytest.mark.parametrize("wait", ["86400", format_datetime(ago(-1), usegmt=True), "9" * 400])
def test_a_long_retry_after_is_stored_and_binds_everyone(arxiv, figures, sleeps, wait):
    arxiv.override = lambda _: (429, "", {"Retry-After": wait})
    harvest_if_due()
    assert "asked us to wait" in Heartbeat.objects.get(name="harvest").error
    arxiv.override = None
    with pytest.raises(CommandError, match="asked us to wait until"):
        figures("harvest")
    with pytest.raises(Unreachable):
        fetch_paper("2405.00001")
    assert (len(arxiv.requests), sleeps) == (1, [])
    Pause.objects.update(until=ago(0))
    figures("harvest")


@pytest.mark.parametrize("status", [200, 406, 429, 503])
def test_throttling_without_a_time_backs_off_further_each_time(arxiv, figures, recorded, status):
    arxiv.override = lambda _: (status, recorded("web/rate-exceeded.txt"))
    waits = []
    for _ in range(3):
        with pytest.raises(CommandError, match="throttling"):
            figures("harvest")
        waits.append(seconds_paused(OAI))
    assert 0 < waits[0] <= 60 < waits[1] <= 120 < waits[2]


def test_403_stops_the_schedule_until_a_harvest_by_hand_works(arxiv, figures):
    arxiv.override = lambda _: (403, "")
    harvest_if_due()
    assert "403" in Heartbeat.objects.get(name="harvest").error
    Heartbeat.objects.all().delete()
    harvest_if_due()
    assert len(arxiv.requests) == 1
    arxiv.override = None
    figures("harvest")
    assert seconds_paused(OAI) == 0
