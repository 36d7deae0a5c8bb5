"""The stages as separate jobs: in any order, beside a backlog, and with other workers about."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.utils import timezone

from common.errors import RegistryError
from common.locks import claiming
from matching import indexing, jobs, vectors
from matching.coverage import matched_spans
from matching.engine.local import LocalMatcher
from matching.matcher import Matcher, local_matcher
from matching.models import DreamEmbedding, Pair, PaperEmbedding, Search, Setup, Verdict
from papers.coverage import Span, record_span, spans
from papers.models import Paper
from tests.matching.examples import BONE, GALAXIES, RESTATES_ANTS, RESTATES_BONE


def cover(world, first_day):
    record_span(Span(world.day(first_day), world.day(0), "cs", "harvest", complete=True))


def as_if_after_many(paper, changes):
    Paper.objects.filter(pk=paper.pk).update(change=F("change") + changes)


def test_a_claim_keeps_out_other_processes_until_its_holder_is_gone(db):
    other = connection.copy()
    with claiming("job", [5, 6, 7], 2) as claimed, other.cursor() as cursor:
        cursor.execute(
            "SELECT objid, pg_try_advisory_lock(classid::int, objid::int) FROM pg_locks "
            "WHERE locktype = 'advisory' AND objsubid = 2 ORDER BY 1"
        )
        assert claimed == [5, 6] and cursor.fetchall() == [(5, False), (6, False)]
    with other.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'")
        assert cursor.fetchone() == (0,)
    other.close()


def test_a_piece_whose_worker_died_is_stored_before_the_next(world, monkeypatch):
    first, second = world.paper(GALAXIES), world.paper(RESTATES_ANTS)
    as_if_after_many(second, 1000)
    # As if another worker had held the first piece when this one chose.
    monkeypatch.setattr(indexing, "work_through", lambda _, owed, do, **__: do(owed()[-1:]))
    assert indexing.index_papers(Matcher(local_matcher()), show=False) == 2
    assert [row.paper for row in PaperEmbedding.objects.order_by("pk")] == [first, second]


def test_a_new_dream_gets_its_verdict_while_an_import_waits(world):
    world.matched(RESTATES_BONE, dream=world.dream(BONE))
    paper = world.paper(RESTATES_ANTS)
    world.match()
    as_if_after_many(world.paper(GALAXIES), 500_000)
    dream = world.dream()
    for job in (jobs.embed_dreams, jobs.search, jobs.assess, jobs.conclude):
        job()
    assert (dream, paper, "independent_discovery") in world.hits()


@pytest.mark.parametrize(("embedded", "searched"), [(10, False), (20_000, True)])
def test_dreams_do_not_stop_at_every_piece_of_an_import(world, embedded, searched):
    world.matched(RESTATES_ANTS)
    as_if_after_many(world.paper(GALAXIES), embedded)
    jobs.embed_papers()
    as_if_after_many(world.paper(RESTATES_BONE), 500_000)
    assert jobs.search() == searched


def test_coverage_waits_for_every_stage_but_not_for_later_work(world):
    world.dream()
    world.paper(RESTATES_ANTS)
    cover(world, -10)
    first = spans()
    for stage in (jobs.embed_papers, jobs.embed_dreams, jobs.search, jobs.assess):
        jobs.conclude()
        assert matched_spans() == []
        stage()
    world.paper(GALAXIES)
    cover(world, -20)
    jobs.conclude()
    assert matched_spans() == first != spans() and world.hits()
    world.match(scheduled=True)
    assert matched_spans() == spans()


def test_no_hit_is_recorded_while_its_dreams_prior_work_is_unassessed(world):
    world.dream()
    prior, _ = world.paper(RESTATES_ANTS, -30), world.paper(RESTATES_ANTS, 30)
    for stage in (jobs.embed_papers, jobs.embed_dreams, jobs.search, jobs.assess):
        stage()
    Pair.objects.filter(paper=prior).update(protocol=None)
    jobs.conclude()
    assert not Verdict.objects.exists()
    assert world.match(scheduled=True).verdicts == 2 and not world.hits()


def test_a_grade_is_not_kept_for_a_text_revised_meanwhile(world, monkeypatch):
    world.dream()
    paper, real = world.paper(RESTATES_ANTS), LocalMatcher.assess
    for stage in (jobs.embed_papers, jobs.embed_dreams, jobs.search):
        stage()

    def revising(*arguments, **options):
        monkeypatch.setattr(LocalMatcher, "assess", real)
        world.revise(paper.arxiv_id, GALAXIES, 60)
        jobs.embed_papers()
        return real(*arguments, **options)

    monkeypatch.setattr(LocalMatcher, "assess", revising)
    jobs.assess()
    assert Pair.objects.get().grade == "unrelated"


def test_a_dream_revealed_behind_the_cursor_is_embedded(world):
    sealed = world.sealed()
    assert jobs.embed_dreams() == 0
    world.reveal(sealed)
    assert [jobs.embed_dreams(), jobs.embed_dreams()] == [1, 0]
    assert DreamEmbedding.objects.get().dream == sealed


def test_a_worker_with_other_settings_waits_until_the_first_are_abandoned(
    world, settings, tmp_path
):
    world.matched(RESTATES_ANTS)
    protocol = Search.objects.get().protocol
    settings.MATCHER_THRESHOLDS = tmp_path / "thresholds.json"
    settings.MATCHER_THRESHOLDS.write_text('{"candidate_score": 0.2}')
    with pytest.raises(RegistryError, match="different protocol"):
        jobs.search()
    assert Search.objects.get().protocol == protocol
    Setup.objects.update(used_at=timezone.now() - timedelta(minutes=2))
    assert jobs.search() == 1 and Search.objects.get().protocol != protocol


@pytest.mark.parametrize("most_bytes", [0, 2000, 10**6])
def test_the_vectors_kept_follow_the_database(world, monkeypatch, most_bytes):
    monkeypatch.setattr(vectors, "_ROWS_A_BLOCK", 2)
    kept = vectors._Kept("paper_id", "paper__submitted_at", "change", most_bytes)
    monkeypatch.setattr(vectors, "_papers", kept)
    matcher = Matcher(local_matcher())

    def read(batches):
        return {
            int(id): row.tobytes()
            for b in batches
            for id, row in zip(b.ids, b.vectors, strict=True)
        }

    def check(through=10**6):
        indexing.index_papers(matcher, show=False)
        stored = read(vectors.changed_paper_batches(matcher.model, 0, through))
        assert stored and read(vectors.paper_batches(matcher.model, through)) == stored

    papers = [world.paper(text) for text in (GALAXIES, RESTATES_ANTS, RESTATES_BONE)]
    check()
    check(through=papers[1].change)
    world.revise(papers[0].arxiv_id, RESTATES_BONE, 60)
    check()
    # As after a restore: the same change numbers, for other texts.
    PaperEmbedding.objects.all().delete()
    Paper.objects.update(abstract="Kilns cool slowly.")
    check()
