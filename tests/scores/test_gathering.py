from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.users import user_with_handle
from dreams.models import Dream, Rating
from matching.models import Pair
from matching.review.disputes import open_dispute
from matching.review.queue import Reviewer
from registry.operations.redaction import redact
from scores.gathering import gather, reviews
from scores.trials import Firsts, Reviews
from tests.matching.controls.support import cover, trial
from tests.matching.examples import (
    BONE,
    GALAXIES,
    ON_CACHES,
    RESTATES_ANTS,
    RESTATES_BONE,
    SOURDOUGH,
    ants_copy,
)
from tests.matching.world import World, review
from timestamps.anchoring import anchor
from timestamps.publishing import checkpoint


@pytest.fixture
def world(owner, arxiv):
    return World(owner, arxiv)


@pytest.fixture
def reviewer(db):
    return Reviewer(user_with_handle("reviewer"))


def days(dream, **options):
    firsts = vars(trial(dream, **options).firsts)
    return {name: int(day) for name, day in firsts.items() if day is not None}


def test_an_empty_registry_has_no_trials(db):
    assert (gather(), reviews()) == ([], Reviews())


def test_first_papers_of_each_sort_change_with_reviews(world, reviewer):
    dream = world.dream(generator="night", band="far", distance=0.75)
    world.matched(ON_CACHES, 10, dream)
    candidate = world.candidate(20, dream)
    hit = world.matched(RESTATES_ANTS, 30, dream)
    assert days(dream) == {"loose": 10, "unjudged": 20, "unreviewed": 20, "discovery_machine": 30}
    review(candidate, reviewer, same_mechanism=False)
    assert days(dream) == {"loose": 10, "unreviewed": 30, "discovery_machine": 30}
    review(hit, reviewer)
    assert days(dream) == {"loose": 10, "discovery_reviewed": 30}
    assert days(dream, until=world.day(25)) == {"loose": 10}
    found = trial(dream)
    assert found.labels == {
        "generator": "night",
        "band": "far",
        "field": hit.paper.categories.split()[0],
    }
    assert (found.distance, found.registrant) == (0.75, dream.registrant.registrant_id)


def test_adoption_and_open_citations_do_not_touch_discovery(world):
    dream = world.dream()
    world.matched(GALAXIES, 10, dream, comments=f"Contrary to {dream.public_id}, it does not work.")
    world.matched(RESTATES_BONE, 20, dream, comments=f"We build on {dream.public_id}.")
    assert days(dream) == {"open_citation": 10, "adoption_machine": 20}


def test_every_dream_stays_in_and_is_followed_like_the_rest(world):
    known, copy, control = world.dream(), world.dream(ants_copy()), world.dream(BONE, control=True)
    sealed, redacted = world.sealed(BONE | {"title": "Sealed"}), world.dream(SOURDOUGH)
    withdrawn = world.dream({"connection": "Kilns could be fired by the tide."})
    assert (
        world.owner.post(f"dreams/{withdrawn.public_id}/withdraw", {"reason": "No."}).status_code
        < 300
    )
    redact(redacted.public_id, "legal")
    world.paper(RESTATES_ANTS, -30)
    world.paper(RESTATES_ANTS, 30)
    cover(world, -100, 50)
    world.match()
    copy.pairs.filter(paper__submitted_at__lt=copy.received).delete()
    trials = gather()
    states = ["already_known", "already_known", "open", "unrevealed", "redacted", "withdrawn"]
    assert [one.state for one in trials] == states
    assert {int(one.followed_days) for one in trials} == {43}
    assert trial(copy).cluster == trial(known).cluster != trial(sealed).cluster
    assert "discovery_machine" not in days(copy)
    assert trial(control).kind == "control"
    assert [one.state for one in gather(Dream.objects.filter(pk=copy.pk))] == ["already_known"]


def test_follow_up_ends_at_a_gap_and_waits_for_the_search(world):
    dream = world.dream()
    paper = world.paper(ON_CACHES, 10)
    cover(world, -5, 30)
    cover(world, 40, 90)
    assert trial(dream).followed_days == 0
    world.match()
    assert int(trial(dream).followed_days) == 23
    assert int(trial(dream, until=world.day(15)).followed_days) == 15
    assert trial(world.dream(BONE)).followed_days == 0
    cover(world, 30, 40)
    world.match()
    assert int(trial(dream).followed_days) == 83
    Pair.objects.filter(dream=dream).update(protocol=None, score=0)
    assert trial(dream).followed_days < (paper.submitted_at - dream.received) / timedelta(days=1)


def test_the_clock_starts_at_the_proven_time(world, chain, calendars):
    dream = world.dream()
    world.matched(RESTATES_ANTS, 1, dream)
    world.matched(ON_CACHES, 12, dream)
    checkpoint()
    anchor()
    calendars[0].commit(chain, at=world.day(2) - timedelta(hours=2))
    anchor()
    later = world.dream(BONE)
    world.matched(RESTATES_BONE, 5, later)
    assert trial(dream).firsts == Firsts(loose=10)
    assert days(later)["discovery_machine"] == 5


def test_an_earlier_candidate_leaves_open_whether_the_idea_was_known(world, reviewer):
    pair = world.candidate(-20)
    assert trial(pair.dream).prior_unjudged
    assert days(pair.dream) == {}
    review(pair, reviewer, same_mechanism=False)
    assert not trial(pair.dream).prior_unjudged


def test_a_rating_counts_only_if_it_came_before_the_paper(world):
    dream = world.matched(RESTATES_ANTS, 30).dream
    for day, useful in ((1, True), (2, False), (31, True)):
        Rating.objects.create(dream=dream, useful=useful, rated_at=world.day(day))
    assert trial(dream).useful is False


def test_more_dreams_take_no_more_queries(world):
    def queries():
        with CaptureQueriesContext(connection) as made:
            gather()
        return len(made)

    world.matched(RESTATES_ANTS)
    few = queries()
    world.dream(ants_copy())
    world.matched(RESTATES_BONE, dream=world.dream(BONE))
    assert queries() == few


def test_the_matchers_errors_are_counted_from_independent_reviews(world, reviewer):
    dream = world.dream()
    marked, candidate = world.matched(RESTATES_ANTS, 5, dream), world.candidate(6, dream)
    sampled, reported, picked = (world.matched(ON_CACHES, day, dream) for day in (7, 8, 9))
    review(marked, Reviewer(world.owner.user))
    assert reviews() == Reviews()
    open_dispute(world.owner.user, dream, "Missed.", paper=reported.paper.arxiv_id)
    for pair in (marked, candidate, sampled, reported):
        review(pair, reviewer)
    review(marked, reviewer, same_mechanism=False)
    review(picked, Reviewer(None, invited=True))
    assert reviews() == Reviews(
        marked=1, false_positives=1, candidates=1, candidates_confirmed=1, passed_over=1, misses=1
    )
