from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connection

from common.locks import job_lock
from common.models import Heartbeat
from papers import listing
from papers.coverage import Span, reach, record_span, spans
from papers.harvest import backfill_step, harvest_if_due
from papers.models import Checkpoint, Paper
from papers.versions import version_text
from tests.papers.examples import ago


def add(arxiv, count):
    for number in range(count):
        arxiv.add(f"2405.{number:05}", f"Paper {number}", "We probe sparsely.", ago(2))


def day(days_ago):
    return ago(days_ago).date().isoformat()


def test_the_first_harvest_takes_a_week_and_later_ones_overlap(arxiv, figures, settings):
    settings.ARXIV_SETS = ["cs", "stat"]
    arxiv.add(
        "2405.00001", "A", "Gains of 5% on\n $\\alpha<1$.", ago(2), categories="cs.LG stat.ML"
    )
    arxiv.add("2405.00002", "B", "Not watched.", ago(2), categories="hep-th")
    assert figures("harvest")["new"] == 1
    assert Paper.objects.get().abstract == "Gains of 5% on $\\alpha<1$."
    assert figures("harvest")["new"] == 0
    assert [request.query for request in arxiv.requests] == [
        {"verb": "ListRecords", "metadataPrefix": "arXivRaw", "set": name, "from": day(back)}
        for back in (7, 3)
        for name in ("cs", "stat")
    ]
    assert len(spans()) == 2
    assert Heartbeat.objects.get(name="harvest").succeeded_at


def test_an_old_paper_that_comes_back_covers_nothing(arxiv, figures):
    arxiv.add("cs/9901001", "Old", "At first.", ago(9000))
    arxiv.revise("cs/9901001", "Later.", ago(1))
    figures("harvest")
    assert Paper.objects.get().submitted_at.date() == ago(9000).date()
    assert reach(ago(0)).date() == ago(7).date()


def test_revisions_withdrawals_and_deletions(arxiv, figures):
    add(arxiv, 3)
    figures("harvest")
    arxiv.revise("2405.00000", "We probe densely.", ago(0))
    arxiv.revise("2405.00001", "Removed by its authors.", ago(0), withdrawn=True)
    arxiv.delete("2405.00002")
    result = figures("harvest")
    assert (result["new"], result["changed"], result["deleted"]) == (0, 2, 1)
    revised, *gone = Paper.objects.order_by("arxiv_id")
    assert version_text(revised, 1).abstract == "We probe sparsely."
    assert [(paper.withdrawn, paper.abstract) for paper in gone] == [
        (True, "We probe sparsely.")
    ] * 2


def test_the_recorded_pages_are_followed_with_the_token_untouched(arxiv, figures, recorded):
    pages = [recorded(f"oai/listrecords-arXivRaw-page{n}.xml") for n in ("1-token", "2-last")]
    arxiv.override = lambda request: (200, pages["resumptionToken" in request.query])
    assert figures("harvest")["new"] == 4
    assert f">{arxiv.requests[1].query['resumptionToken']}<".encode() in pages[0]
    assert Checkpoint.objects.get().reached.isoformat() == "2026-09-14T10:49:50+00:00"


def test_an_expired_token_restarts_the_list(arxiv, figures):
    arxiv.page_size = 2
    add(arxiv, 5)
    arxiv.override = lambda _: arxiv.expire_tokens() if len(arxiv.requests) == 3 else None
    assert figures("harvest")["new"] == 5


def test_tokens_that_always_expire_end_in_failure(arxiv, figures):
    arxiv.page_size = 1
    add(arxiv, 2)
    arxiv.override = lambda _: arxiv.expire_tokens()
    with pytest.raises(CommandError, match="badResumptionToken"):
        figures("harvest")


def test_a_token_that_repeats_ends_in_failure(arxiv, figures, recorded):
    arxiv.override = lambda _: (200, recorded("oai/listrecords-arXivRaw-page1-token.xml"))
    with pytest.raises(CommandError, match="token twice"):
        figures("harvest")


@pytest.mark.parametrize(
    "reply", [(500, ""), (200, "<html>Maintenance</html>"), (200, "<OAI-PMH"), (302, "")]
)
def test_a_failure_in_mid_list_moves_no_checkpoint(arxiv, figures, reply):
    arxiv.page_size = 2
    add(arxiv, 3)
    arxiv.override = lambda request: reply if "resumptionToken" in request.query else None
    with pytest.raises(CommandError):
        figures("harvest")
    assert (Paper.objects.count(), spans(), Checkpoint.objects.count()) == (2, [], 0)
    assert Heartbeat.objects.get(name="harvest").failing
    arxiv.override = None
    assert figures("harvest")["held"] == 3


def test_one_bad_record_does_not_stop_its_page(arxiv, figures):
    arxiv.add("2405.00001", "Bell\x07", "A control\x00 character.", ago(2))
    arxiv.add("2405.00002", "No abstract", "", ago(2))
    result = figures("harvest")
    assert (result["new"], result["unreadable"]) == (1, 1)


def test_an_outage_is_caught_up_even_after_a_later_start_by_hand(arxiv, figures):
    Checkpoint("cs", ago(40), ago(40)).save()
    arxiv.add("2405.00001", "Missed", "During the outage.", ago(30), datestamp=ago(29).date())
    assert figures("harvest", "--from", day(2))["new"] == 0
    harvest_if_due()
    assert Paper.objects.count() == 1
    assert reach(ago(0)).date() == ago(43).date()


@pytest.mark.parametrize("start", ["yesterday", "01/02/2024", "2999-01-01"])
def test_a_bad_start_is_refused(arxiv, figures, start):
    with pytest.raises(CommandError, match="--from"):
        figures("harvest", "--from", start)


def test_the_schedule_harvests_once_a_day_in_bounded_steps(arxiv, monkeypatch):
    monkeypatch.setattr(listing, "STEP_PAGES", 2)
    arxiv.page_size = 1
    add(arxiv, 3)
    harvest_if_due()
    assert (Paper.objects.count(), spans()) == (2, [])
    harvest_if_due()
    harvest_if_due()
    assert (Paper.objects.count(), len(arxiv.requests)) == (3, 3)
    Checkpoint.objects.update(asked_at=ago(1))
    harvest_if_due()
    assert len(arxiv.requests) > 3


def test_the_schedule_lets_a_failing_server_rest(arxiv):
    arxiv.override = lambda _: (500, "")
    harvest_if_due()
    harvest_if_due()
    assert len(arxiv.requests) == 1
    Heartbeat.objects.update(failed_at=ago(0) - timedelta(minutes=6))
    harvest_if_due()
    assert len(arxiv.requests) == 2


def test_the_schedule_leaves_a_job_to_the_process_that_has_it(arxiv):
    with job_lock("harvest"), ThreadPoolExecutor(1) as pool:
        pool.submit(harvest_if_due).result()
        pool.submit(lambda: connection.close()).result()
    assert arxiv.requests == []


def test_offline_the_schedule_is_quiet_and_the_command_says_why(figures, settings):
    settings.ARXIV_OAI_URL = "https://arxiv.invalid/oai"
    harvest_if_due()
    backfill_step()
    assert not Heartbeat.objects.exists()
    with pytest.raises(CommandError, match="REGISTRY_OFFLINE"):
        figures("harvest")


def test_the_backfill_goes_back_three_years_newest_first(arxiv):
    for number, days in enumerate([20, 1090, 1110]):
        arxiv.add(f"2405.{number:05}", "Old", "Text.", ago(days), datestamp=ago(days).date())
    backfill_step()
    assert arxiv.requests == []
    harvest_if_due()
    backfill_step()
    assert Paper.objects.count() == 1
    for _ in range(3):
        backfill_step()
    assert Paper.objects.count() == 2
    starts = [request.query["from"] for request in arxiv.requests]
    assert starts == sorted(set(starts), reverse=True)
    assert reach(ago(0), complete=True).date() == ago(1096).date()
    assert [span.source for span in spans()] == ["backfill", "harvest"]
    assert Heartbeat.objects.get(name="backfill").succeeded_at


def test_the_backfill_skips_a_snapshot_but_not_a_sample(arxiv, figures):
    record_span(Span(ago(1000), ago(50), "all", "snapshot", complete=True))
    record_span(Span(ago(1200), ago(1), "cs.CL", "import", complete=False))
    assert figures("harvest", "--backfill")["complete_since"] == day(1096)
    starts = [request.query["from"] for request in arxiv.requests]
    assert starts == [day(days) for days in (7, 37, 67, 1030, 1060, 1090, 1096)]


def test_a_newly_watched_set_has_no_coverage_yet(arxiv, figures, settings):
    figures("harvest")
    settings.ARXIV_SETS = ["cs:cs:CL"]
    assert reach(ago(0))
    settings.ARXIV_SETS = ["cs", "math"]
    assert reach(ago(0)) is None
