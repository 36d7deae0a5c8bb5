import pytest

from matching.controls import reflecting
from matching.controls.jobs import match_controls
from matching.controls.models import DecoyPair, MirrorPaper
from matching.models import Pair, Verdict
from matching.review.queue import next_pair
from scores.trials import Mirror, Side
from tests.matching.controls.support import (
    CACHES,
    area,
    cover,
    keep_only_the_nearest,
    match_all,
    trial,
)
from tests.matching.examples import ANTS, BONE, GALAXIES, ON_CACHES, RESTATES_ANTS
from tests.matching.world import candidate_text, figures, review

MATCH = Side(strict=True, loose=True)


@pytest.fixture(autouse=True)
def few_papers_will_do(monkeypatch):
    monkeypatch.setattr(reflecting, "LEAST_PAPERS", 2)


def publish(world, papers):
    return [world.paper(text, day) for day, text in papers.items()]


def test_it_waits_for_its_days_and_counts_raw_matches(world):
    [dream] = area(world, [ANTS])
    publish(world, {-200: GALAXIES, -9: GALAXIES, -5: RESTATES_ANTS, 5: RESTATES_ANTS, 9: GALAXIES})
    cover(world, -300, 95)
    assert (figures("match")["mirrors"], trial(dream).mirror) == (0, None)
    cover(world, 90, 100)
    assert figures("match")["mirrors"] == 1
    assert (trial(dream).state, trial(dream).mirror) == ("already_known", Mirror(2, MATCH, MATCH))
    assert trial(dream, until=world.day(50)).mirror is None
    assert figures("match")["mirrors"] == 0

    world.paper(GALAXIES, 200)
    cover(world, 100, 380)
    figures("match")
    assert trial(dream).mirror.papers == 3


def test_a_paper_that_took_the_idea_from_the_dream_was_not_foreseen(world):
    [dream] = area(world, [ANTS])
    publish(world, {-9: GALAXIES, -5: GALAXIES, 9: GALAXIES})
    world.paper(RESTATES_ANTS, 5, comments=f"We build on {dream.public_id}.")
    cover(world, -300, 100)
    figures("match")
    found = trial(dream)
    assert (int(found.firsts.adoption_machine), found.firsts.loose) == (5, None)
    assert found.mirror == Mirror(2, Side(), Side())
    Verdict.objects.update(cites=None)
    assert trial(dream).mirror.after == Side(loose=True, unjudged=True)


def test_a_match_beyond_the_window_or_a_gap_is_not_counted_until_a_backfill(world):
    [dream] = area(world, [ANTS])
    before = {-90: RESTATES_ANTS, -9: GALAXIES, -5: GALAXIES}
    publish(world, before | {5: GALAXIES, 9: ON_CACHES, 80: RESTATES_ANTS})
    cover(world, -7, 100)
    figures("match")
    assert trial(dream).mirror is None
    cover(world, -30, 0)
    figures("match")
    assert trial(dream).mirror == Mirror(2, Side(), Side(loose=True))
    cover(world, -100, 0)
    figures("match")
    assert trial(dream).mirror == Mirror(3, MATCH, MATCH)


def test_it_finds_what_closer_papers_hid_and_the_decoy_gets_as_much(world, monkeypatch):
    keep_only_the_nearest(monkeypatch)
    dream = area(world, CACHES)[0]
    papers = {-200: RESTATES_ANTS, -9: GALAXIES, -5: ON_CACHES, 5: GALAXIES, 9: GALAXIES}
    hidden = publish(world, papers)[2]
    cover(world, -300, 100)
    world.match()
    assert not dream.pairs.filter(paper=hidden).exists()
    match_controls()
    assert trial(dream).mirror is None, "its pairs are not assessed yet"
    world.match()
    assert trial(dream).mirror == Mirror(2, Side(loose=True), Side())
    assert MirrorPaper.objects.filter(dream=dream, paper=hidden).count() == 2
    assert DecoyPair.objects.filter(dream=dream, paper=hidden).exists()


def test_its_earlier_candidates_are_reviewed_as_soon_as_its_later_ones(world, reviewer):
    dream, _ = area(world, [ANTS, BONE])
    text = candidate_text()
    papers = publish(world, {-9: GALAXIES, -5: text, 5: text, 9: GALAXIES, 150: text})
    cover(world, -300, 200)
    match_all(world)
    assert trial(dream).mirror.before.unjudged
    pairs = [Pair.objects.get(dream=dream, paper=papers[n]) for n in (1, 2, 4)]
    for pair, score in zip(pairs, (0.6, 0.5, 0.9), strict=True):
        Pair.objects.filter(pk=pair.pk).update(score=score)
    for pair in pairs:
        assert next_pair(reviewer) == pair
        review(pair, reviewer, same_mechanism=False)
    assert trial(dream).mirror == Mirror(2, Side(loose=True), Side(loose=True))
