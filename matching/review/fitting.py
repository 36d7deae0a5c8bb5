"""Fit the next protocol's thresholds to independent reviews.

Reviewers see most of the best pairs and a thin sample of the others, so counting their yeses would
overrate the matcher. The chance of a yes at a given score does not depend on how pairs were drawn
by score. It is fitted to the reviews, and then summed over all pairs, reviewed or not.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from common.errors import RegistryError
from matching.matcher import fitted_thresholds
from matching.models import INDEPENDENT_PEOPLE, OPEN_GRADES, Dispute, Pair
from matching.review.labels import labelling_verdicts
from matching.thresholds import Thresholds

WANTED_RECALL = 0.9
RESTATEMENT_PRECISION = 0.95
LEAST_OF_EACH = 20

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Reviewed:
    score: float
    grade: str
    same_idea: bool
    # Somebody chose the pair, and not by its score.
    reported: bool = False


@dataclass(frozen=True)
class Fit:
    thresholds: Thresholds
    reviews: int
    pairs: int
    pairs_above: int
    expected_same_idea: float


def fit_thresholds() -> Fit:
    reported = set(Dispute.objects.values_list("pair_id", flat=True))
    reviews = [
        Reviewed(one.pair.score, one.pair.grade, bool(one.same_idea), one.pair_id in reported)
        for one in labelling_verdicts(INDEPENDENT_PEOPLE)
        # Otherwise the score is not that of the text that was reviewed.
        if one.pair.protocol_id is not None and one.article == one.pair.work.article
    ]
    scores = Pair.objects.filter(protocol__isnull=False).values_list("score", flat=True)
    present = fitted_thresholds()
    floor = present.restatement_score if present else 0.0
    return fit(reviews, np.fromiter(scores.iterator(10_000), np.float64), floor)


def fit(reviews: list[Reviewed], scores: Scores, restatement_score: float) -> Fit:
    """`scores` are those of all pairs. `restatement_score` is the one in use."""
    drawn = [review for review in reviews if not review.reported]
    _check_enough(drawn)
    scores = np.sort(scores)[::-1]
    expected = np.cumsum(_chances(drawn, scores))
    least = max(float(scores[np.searchsorted(expected, WANTED_RECALL * expected[-1])]), 1e-6)
    thresholds = Thresholds(
        candidate_score=least, restatement_score=_tightened(reviews, restatement_score)
    )
    above = int((scores >= least).sum())
    return Fit(thresholds, len(reviews), len(scores), above, round(float(expected[-1]), 1))


def _check_enough(reviews: list[Reviewed]) -> None:
    counts = {
        "that found the same idea": sum(review.same_idea for review in reviews),
        "that did not": sum(not review.same_idea for review in reviews),
        "of pairs below the threshold": sum(review.grade not in OPEN_GRADES for review in reviews),
    }
    if min(counts.values()) < LEAST_OF_EACH:
        held = ", ".join(f"{count} {kind}" for kind, count in counts.items())
        raise RegistryError(
            f"too few reviews to fit thresholds: {held}. It takes {LEAST_OF_EACH} of each, "
            "not counting owners' reviews, models' answers and reported pairs."
        )


def _chances(reviews: list[Reviewed], scores: Scores) -> Scores:
    from sklearn.linear_model import LogisticRegression

    def log_odds(values: Scores) -> Scores:
        inside = np.clip(values, 1e-6, 1 - 1e-6)
        return np.log(inside / (1 - inside))[:, None]

    seen = np.array([review.score for review in reviews])
    model = LogisticRegression().fit(log_odds(seen), [review.same_idea for review in reviews])
    if model.coef_[0, 0] <= 0:
        raise RegistryError("the reviewers' yeses do not rise with the score: no threshold fits")
    return np.asarray(model.predict_proba(log_odds(scores))[:, 1])


def _tightened(reviews: list[Reviewed], least: float) -> float:
    """Raised past the rejected restatements until few enough are left. It is never lowered."""
    marked = [review for review in reviews if review.grade == "same_idea"]
    for rejected in sorted(review.score for review in marked if not review.same_idea):
        kept = [review.same_idea for review in marked if review.score >= least]
        if sum(kept) < RESTATEMENT_PRECISION * len(kept):
            least = max(least, min(1.0, round(rejected + 1e-6, 6)))
    return least
