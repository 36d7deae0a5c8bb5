import json

import numpy as np
import pytest
from django.core.management import CommandError

from common.errors import RegistryError
from matching.engine.embedding import load_embedder
from matching.engine.local import CANDIDATE_SCORE, Fitted, LocalMatcher
from matching.engine.texts import Article, Idea
from matching.review import fitting
from matching.review.fitting import Reviewed, fit
from matching.review.queue import Reviewer
from tests.matching.examples import ANTS, GALAXIES, NEAR_ANTS, ON_CACHES, RESTATES_ANTS, SOURDOUGH
from tests.matching.world import figures, logged, review


@pytest.fixture(scope="module")
def simulated():
    """Pairs whose score is their true chance; all over 0.3 are reviewed, and 1 in 30 below."""
    random = np.random.default_rng(0)
    scores = 1 / (1 + np.exp(-random.normal(-4, 1.7, 20_000)))
    truths = random.random(len(scores)) < scores
    reviews = [
        Reviewed(score, "candidate" if score > 0.3 else "same_topic", bool(truth))
        for score, truth in zip(scores, truths, strict=True)
        if score > 0.3 or random.random() < 1 / 30
    ]
    return reviews, scores, truths


def test_the_fit_allows_for_the_thin_sample_below_the_threshold(simulated):
    reviews, scores, truths = simulated
    least = fit(reviews, scores, 0).thresholds.candidate_score
    assert (scores[truths] >= least).mean() == pytest.approx(fitting.WANTED_RECALL, abs=0.05)
    reported = [Reviewed(0.001, "unrelated", True, reported=True)] * 50
    assert fit(reviews + reported, scores, 0).thresholds.candidate_score == least


def test_it_refuses_without_a_sample_or_without_a_trend(simulated):
    reviews, scores, _ = simulated
    with pytest.raises(RegistryError, match="0 of pairs below the threshold"):
        fit([one for one in reviews if one.grade == "candidate"], scores, 0)
    with pytest.raises(RegistryError, match="do not rise"):
        fit([Reviewed(one.score, one.grade, not one.same_idea) for one in reviews], scores, 0)


@pytest.mark.parametrize(
    ("upheld", "rejected", "in_use", "fitted"),
    [(500, [], 0.6, 0.6), (40, [0.5], 0, 0), (25, [0.4, 0.5, 0.95], 0, 0.500001)],
)
def test_the_restatement_rule_only_ever_tightens(simulated, upheld, rejected, in_use, fitted):
    reviews, scores, _ = simulated
    marked = [Reviewed(0.9, "same_idea", True)] * upheld
    marked += [Reviewed(score, "same_idea", False) for score in rejected]
    assert fit(reviews + marked, scores, in_use).thresholds.restatement_score == fitted


def test_a_low_threshold_makes_candidates_but_marks_nothing_and_spares_vague_dreams():
    matcher = LocalMatcher(load_embedder(), Fitted(candidate_score=1e-9))
    ideas = Idea(**ANTS), Idea("A web cache could learn to evict.")
    found = matcher.assess([(idea, Article(*ON_CACHES)) for idea in ideas])
    assert [one.grade for one in found] == ["candidate", "same_topic"]


def test_the_shipped_threshold_gives_the_shipped_grades():
    fitted = LocalMatcher(load_embedder(), Fitted(candidate_score=CANDIDATE_SCORE))
    texts = [RESTATES_ANTS, ON_CACHES, GALAXIES, *NEAR_ANTS]
    pairs = [(Idea(**idea), Article(*text)) for idea in (ANTS, SOURDOUGH) for text in texts]
    assert fitted.assess(pairs) == LocalMatcher(load_embedder()).assess(pairs)


def test_the_command_writes_the_next_protocol(world, reviewer, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "LEAST_OF_EACH", 1)
    path, hit = tmp_path / "thresholds.json", world.matched(RESTATES_ANTS)
    loose = world.matched(ON_CACHES, dream=hit.dream)
    review(hit, Reviewer(world.owner.user))
    review(loose, reviewer, same_mechanism=False)
    with pytest.raises(CommandError, match="too few reviews"):
        figures("fit_thresholds", path)
    assert not path.exists()
    review(hit, reviewer)
    fitted = figures("fit_thresholds", path)["thresholds"]
    assert json.loads(path.read_text()) == fitted
    settings.MATCHER_THRESHOLDS, before = str(path), len(logged("protocol"))
    assert world.match().pairs == 2 and len(logged("protocol")) == before + 1
    hit.refresh_from_db()
    assert fitted.items() <= hit.protocol.description["thresholds"].items()
