"""Which version of a paper gives the date."""

import pytest

from matching.outcomes import OLD_VERSION_DOUBT, VERSION_DOUBT
from matching.review.answering import case_of
from matching.review.queue import next_pair
from tests.matching.examples import GALAXIES, ON_CACHES, RESTATES_ANTS
from tests.matching.world import candidate_text, logged, review

REWORDED = (RESTATES_ANTS[0], f"{RESTATES_ANTS[1]} The code is public.")


def revised(world, *versions):
    """The pair of a dream and a paper that is first seen at its last version."""
    dream, (first, *later) = world.dream(), versions
    arxiv_id = world.publish(*first)
    for (title, abstract), day in later[:-1]:
        world.arxiv.revise(arxiv_id, abstract, world.day(day), title=title)
    paper = world.revise(arxiv_id, *later[-1])
    world.match()
    return dream.pairs.get(paper=paper)


def summary(world, pair):
    standing = world.standing(pair)
    in_doubt = any("which version" in doubt for doubt in standing.doubts)
    return standing.outcome, standing.lead_days, standing.verdict.paper_version, in_doubt


def refuse_old_versions(world):
    world.arxiv.override = lambda request: (500, "") if request.path == "/api/query" else None


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        ([(REWORDED, 10), (RESTATES_ANTS, 60)], ("independent_discovery", 10, 1)),
        ([(ON_CACHES, 10), (RESTATES_ANTS, 60)], ("independent_discovery", 60, 2)),
        ([(ON_CACHES, 5), (REWORDED, 20), (RESTATES_ANTS, 60)], ("independent_discovery", 20, 2)),
        ([(REWORDED, -300), (RESTATES_ANTS, 60)], ("already_known", -300, 1)),
        ([(ON_CACHES, -300), (RESTATES_ANTS, 60)], ("independent_discovery", 60, 2)),
    ],
)
def test_the_first_version_that_states_the_idea_counts(world, versions, expected):
    assert summary(world, revised(world, *versions)) == (*expected, False)


def test_an_old_version_that_may_state_the_idea_goes_against_the_dream(world, reviewer):
    pair = revised(world, (candidate_text(), -300), (RESTATES_ANTS, 60))
    assert summary(world, pair) == ("already_known", -300, 1, True)
    assert case_of(next_pair(reviewer)).first_abstract == candidate_text()[1]
    review(pair, reviewer, first_version=False)
    world.match()
    assert summary(world, pair) == ("independent_discovery", 60, 2, False)


def test_a_first_version_that_cannot_be_had_is_provisional_until_it_can(world):
    refuse_old_versions(world)
    pair = revised(world, (ON_CACHES, 10), (RESTATES_ANTS, 60))
    assert summary(world, pair) == ("independent_discovery", 10, 1, True)
    world.arxiv.override, asked = None, len(world.arxiv.requests)
    world.match(scheduled=True)
    assert len(world.arxiv.requests) == asked
    world.match()
    assert summary(world, pair) == ("independent_discovery", 60, 2, False)
    first, second = logged()
    assert second.facts["supersedes"] == first.id


def test_a_first_version_that_arrives_after_a_review_is_shown_once(world, reviewer):
    refuse_old_versions(world)
    pair = revised(world, (ON_CACHES, 10), (RESTATES_ANTS, 60))
    review(pair, reviewer)
    assert next_pair(reviewer) is None
    world.arxiv.override = None
    world.match()
    assert next_pair(reviewer) == pair
    review(pair, reviewer, first_version=True)
    assert summary(world, pair) == ("independent_discovery", 10, 1, False)
    assert next_pair(reviewer) is None


def test_old_versions_with_one_abstract_do_not_come_round_for_ever(world, reviewer):
    pair = world.candidate(day=-300)
    world.revise(pair.paper.arxiv_id, candidate_text(), -200)
    world.match()
    review(pair, reviewer)
    world.match()
    assert world.standing(pair).outcome == "already_known"
    assert next_pair(reviewer) is None


def test_a_revision_that_drops_the_idea_undoes_nothing(world, reviewer):
    pair = world.matched(RESTATES_ANTS, day=10)
    world.revise(pair.paper.arxiv_id, GALAXIES, 60)
    world.match()
    assert summary(world, pair) == ("independent_discovery", 10, 1, False)
    assert len(logged()) == 1
    assert case_of(next_pair(reviewer)).article.abstract == RESTATES_ANTS[1]
    assert review(pair, reviewer).article.abstract == RESTATES_ANTS[1]
    world.match()
    assert summary(world, pair) == ("independent_discovery", 10, 1, False)


def test_a_revision_reopens_a_persons_no_but_does_not_overrule_it(world, reviewer):
    pair = world.matched(RESTATES_ANTS)
    review(pair, reviewer, same_mechanism=False)
    world.revise(pair.paper.arxiv_id, REWORDED, 60)
    world.match()
    world.match()
    assert world.standing(pair).outcome == "candidate"
    assert case_of(next_pair(reviewer)).article.abstract == REWORDED[1]
    review(pair, reviewer, same_mechanism=False)
    world.match()
    assert next_pair(reviewer) is None and not world.hits()


def test_a_revision_that_adds_the_idea_outlives_a_judges_no(world, judge):
    pair = world.candidate(day=10)
    assert world.standing(pair).outcome == "same_topic"
    world.revise(pair.paper.arxiv_id, RESTATES_ANTS, 60)
    world.match()
    assert summary(world, pair) == ("independent_discovery", 60, 2, False)


def test_the_matcher_alone_cannot_make_a_firm_hit_of_an_old_paper(world, reviewer):
    pair = revised(world, (ON_CACHES, -300), (RESTATES_ANTS, 60))
    assert OLD_VERSION_DOUBT in world.standing(pair).doubts
    review(pair, reviewer, first_version=False)
    assert world.standing(pair).is_hit and OLD_VERSION_DOUBT not in world.standing(pair).doubts


def test_the_judge_reads_a_version_in_which_the_matcher_finds_nothing(world, judge):
    judge.says(same_mechanism=True)
    pair = revised(world, (ON_CACHES, -300), (RESTATES_ANTS, 60))
    assert summary(world, pair) == ("already_known", -300, 1, False)


def test_prior_work_of_unsettled_date_rules_a_hit_out_only_provisionally(world):
    unsettled = revised(world, (candidate_text(), -300), (RESTATES_ANTS, 90))
    later = world.standing(world.matched(REWORDED, dream=unsettled.dream))
    assert (later.outcome, later.doubts) == ("already_known", [VERSION_DOUBT])
