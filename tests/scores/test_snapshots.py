import re
import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from dreams.models import Dream
from matching import jobs
from papers.coverage import Span, record_span
from registry.operations.redaction import redact
from scores import snapshots
from scores.changes import watched_tables
from scores.headline import headline
from scores.models import Change, Snapshot
from tests.matching.conftest import reviewer, world  # noqa: F401
from tests.matching.examples import RESTATES_ANTS, SOURDOUGH
from tests.matching.world import figures, review


def stats(client):
    response = client.get("/api/v1/stats")
    assert response.status_code == 200
    return response.json()


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(snapshots, "SMALL_LOG", 0)


def test_figures_follow_a_match_and_a_review_with_no_schedule(client, world, reviewer):  # noqa: F811
    assert stats(client)["dreams"] == 0
    dream = world.dream(band="far", generator="kiln")
    record_span(Span(world.day(-800), world.day(200), "all", "snapshot", complete=True))
    pair = world.candidate(day=40, dream=dream)
    found = stats(client)
    assert (found["candidates"], found["hits"], found["papers"]) == (1, 0, 1)
    assert found["report"]["counts"]["awaiting_judgement"] == 1
    review(pair, reviewer)
    found = stats(client)
    assert (found["candidates"], found["lead_days"], found["up_to_date"]) == (0, [40], True)
    assert found["report"]["counts"]["discoveries"] == 1
    assert "1 idea has had a hit" in client.get("/stats/").text
    assert client.get("/stats/by-generator.csv").text.splitlines()[1].startswith("kiln,")
    assert client.get("/stats/nothing.csv").status_code == 404

    world.match()
    as_of = stats(client)["as_of"]
    for idle_job in (jobs.embed_dreams, jobs.embed_papers, jobs.search, jobs.assess, jobs.conclude):
        idle_job()
    assert figures("figures")["as_of"] == as_of


def test_a_count_that_a_redaction_overtakes_is_not_stored(world, monkeypatch):  # noqa: F811
    waiting, report = [world.dream(band="a secret band")], snapshots.report

    def overtaken(*trials, **more):
        if waiting:
            redact(waiting.pop().public_id, "legal")
        return report(*trials, **more)

    monkeypatch.setattr(snapshots, "report", overtaken)
    snapshots.refresh()
    assert "a secret band" not in str(Snapshot.objects.values().get())


def test_every_table_that_the_figures_read_is_watched(world):  # noqa: F811
    world.matched(RESTATES_ANTS)
    with CaptureQueriesContext(connection) as queries:
        snapshots.refresh()
    read = set(re.findall(r'(?:FROM|JOIN) "(\w+)"', " ".join(query["sql"] for query in queries)))
    # These give only what never changes, or changes with a watched table.
    harmless = {"accounts_user", "controls_round", "papers_papercount", "timestamps_checkpoint"}
    assert read - watched_tables() - harmless == {"scores_change", "scores_snapshot"}
    Dream.objects.filter(pk=-1).update(title="No such dream")
    assert not Change.objects.exists()


def test_an_unchanged_registry_is_read_in_one_query(client, owner, django_assert_num_queries):
    owner.dream()
    snapshots.refresh()
    for read in (headline, lambda: client.get("/stats/"), lambda: stats(client)):
        with django_assert_num_queries(1):
            read()


def test_a_large_registry_leaves_counting_to_its_schedule_and_says_so(client, owner, large):
    owner.dream()
    snapshots.note_schedule()
    assert client.get("/stats/").status_code == client.get("/api/v1/stats").status_code == 503
    assert headline().figures is None
    snapshots.refresh_if_due()
    owner.dream(**SOURDOUGH)
    assert (stats(client)["dreams"], stats(client)["up_to_date"]) == (1, False)
    assert "still being counted" in client.get("/stats/").text

    Snapshot.objects.update(seconds=60)
    snapshots.refresh_if_due()
    assert stats(client)["dreams"] == 1
    Snapshot.objects.update(as_of=timezone.now() - timedelta(minutes=10))
    snapshots.refresh_if_due()
    assert (stats(client)["dreams"], stats(client)["up_to_date"]) == (2, True)


def test_a_large_registry_without_a_schedule_is_counted_for_the_reader(client, owner, large):
    snapshots.refresh()
    owner.dream()
    assert stats(client)["dreams"] == 1


def test_another_release_computes_its_own_figures(client, db):
    snapshots.refresh()
    Snapshot.objects.update(recipe="older", html="Outdated")
    assert "Outdated" not in client.get("/stats/").text


@pytest.mark.django_db(transaction=True)
def test_a_change_that_commits_during_a_count_is_counted_next_time(client, owner):
    owner.dream()
    written, counted = threading.Event(), threading.Event()

    def withdraw_slowly():
        with transaction.atomic():
            Dream.objects.update(withdrawn_at=timezone.now())
            written.set()
            counted.wait(60)
        connection.close()

    writer = threading.Thread(target=withdraw_slowly)
    writer.start()
    assert written.wait(60)
    before = stats(client)["withdrawn"]
    counted.set()
    writer.join()
    assert (before, stats(client)["withdrawn"]) == (0, 1)
