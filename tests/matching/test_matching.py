"""From dreams and papers to verdicts, with the real models."""

from datetime import timedelta
from itertools import permutations

import pytest
from django.db import transaction

from matching.models import Twin
from papers.coverage import Span, record_span
from papers.store import mark_deleted
from tests.matching.examples import (
    ANTS,
    BONE,
    GALAXIES,
    ON_CACHES,
    RESTATES_ANTS,
    RESTATES_BONE,
    ants_copy,
)
from tests.matching.world import figures, logged, review
from timestamps.anchoring import anchor
from timestamps.log import log_size
from timestamps.publishing import checkpoint

DISCOVERY = "independent_discovery"


@pytest.fixture
def anchor_at(chain, calendars):
    def prove(time):
        checkpoint()
        anchor()
        calendars[0].commit(chain, at=time - timedelta(hours=2))
        anchor()

    return prove


def test_a_later_restatement_is_a_hit_and_nothing_else_is_logged(world):
    dream, paper = world.dream(), world.paper(RESTATES_ANTS, day=40)
    loose = world.paper(ON_CACHES)
    world.paper(GALAXIES)
    assert figures("match")["hits"] == 1
    hit = world.standing(dream, paper)
    assert (hit.outcome, hit.basis, hit.lead_days) == (DISCOVERY, "machine", 40)
    assert all(quote["paper"] in paper.abstract for quote in hit.evidence["quotes"])
    assert "full text" in hit.searched_for_citations
    assert world.standing(dream, loose).outcome == "same_topic"
    assert dream.pairs.count() == 2
    [entry] = logged()
    assert (entry.refers_to, entry.facts["paper"]) == (dream.public_id, paper.arxiv_id)


def test_any_order_and_batch_give_the_same_verdicts_and_a_second_match_none(world):
    steps = [
        lambda: (world.dream(ANTS), world.dream(BONE)),
        lambda: (world.paper(RESTATES_ANTS, 40), world.paper(RESTATES_BONE, 50)),
        lambda: world.paper(RESTATES_BONE, -100),
    ]
    for order, one_batch in [(steps, True), *((each, False) for each in permutations(steps))]:
        with transaction.atomic():
            for step in order:
                step()
                if not one_batch or step is order[-1]:
                    world.match()
            size = log_size()
            assert set(vars(world.match()).values()) == {0} and log_size() == size
            found = [
                (dream.title, standing.outcome, standing.lead_days)
                for dream in world.owner.user.dreams.all()
                for standing in map(world.standing, dream.pairs.all())
            ]
            assert sorted(found) == [
                (BONE["title"], "already_known", -100),
                (BONE["title"], "already_known", 50),
                (ANTS["title"], DISCOVERY, 40),
            ]
            transaction.set_rollback(True)


def test_anchoring_changes_outcome_and_lead_without_a_new_verdict(world, anchor_at):
    dream = world.dream()
    pair = world.matched(RESTATES_ANTS, 1, dream)
    other = world.matched(RESTATES_BONE, 10, world.dream(BONE))
    assert (world.standing(pair).outcome, world.standing(other).lead_days) == (DISCOVERY, 10)
    anchor_at(world.day(2))
    assert (world.standing(pair).outcome, world.standing(other).lead_days) == ("too_close", 8)
    assert world.hits() == {(other.dream, other.paper, DISCOVERY)}
    assert len(logged()) == 2


def test_a_hit_is_provisional_until_each_doubt_is_lifted(world, anchor_at, settings):
    settings.ARXIV_TEXT_URL = "https://arxiv.invalid"
    pair = world.matched(RESTATES_ANTS)

    def doubts():
        words = ("anchored", "full text", "two years", "withdrawn")
        return [next(w for w in words if w in doubt) for doubt in world.standing(pair).doubts]

    assert doubts() == ["anchored", "full text", "two years"]
    anchor_at(world.day(0))
    assert doubts() == ["full text", "two years"]
    settings.ARXIV_TEXT_URL = world.arxiv.url
    world.match()
    record_span(Span(world.day(-800), world.day(30), "all", "snapshot", complete=True))
    # Papers count once they have been matched, not once they are held.
    assert doubts() == ["two years"]
    world.match()
    assert doubts() == []
    mark_deleted([pair.paper.arxiv_id])
    assert doubts() == ["withdrawn"]


def test_a_control_is_never_a_hit_and_stands_in_for_no_dream(world):
    control, dream = world.dream(control=True), world.dream(ants_copy())
    paper = world.paper(RESTATES_ANTS)
    world.match()
    assert world.standing(control, paper).outcome == DISCOVERY
    assert world.hits() == {(dream, paper, DISCOVERY)}


def test_near_duplicates_count_once_from_a_sealed_original_revealed_late(world):
    original, copies = world.sealed(), [world.dream(ants_copy(n)) for n in (1, 2)]
    paper = world.paper(RESTATES_ANTS)
    world.match()
    assert world.hits() == {(copies[0], paper, DISCOVERY)}
    world.reveal(original)
    world.match()
    assert world.hits() == {(original, paper, DISCOVERY)}
    assert {twin.original for twin in Twin.objects.all()} == {original}
    assert {world.standing(copy, paper).counted_under for copy in copies} == {original.public_id}


def test_prior_work_against_one_near_duplicate_applies_to_all(world, reviewer):
    original, copy = world.dream(), world.dream(ants_copy())
    hit = world.matched(RESTATES_ANTS, 30, original)
    prior = world.matched(ON_CACHES, -200, copy)
    assert world.hits() == {(original, hit.paper, DISCOVERY)}
    review(prior, reviewer)
    assert world.standing(hit).outcome == "already_known"
    assert not world.hits()


def test_a_paper_that_cites_two_near_duplicates_is_one_adoption(world):
    original, copy = world.dream(), world.dream(ants_copy())
    paper = world.paper(GALAXIES, comments=f"After {original.public_id} and {copy.public_id}.")
    world.match()
    assert world.hits() == {(original, paper, "adopted_from_registry")}


def test_a_paper_that_cites_the_copy_is_no_discovery_for_the_original(world):
    original, copy = world.dream(), world.dream(ants_copy())
    paper = world.paper(RESTATES_ANTS, comments=f"The idea is from {copy.public_id}.")
    world.match()
    assert world.standing(original, paper).outcome == "candidate"
    assert world.hits() == {(copy, paper, "adopted_from_registry")}
