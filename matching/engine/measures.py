"""The arithmetic of an evaluation."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

RESAMPLES = 1000


def auc(scores: Scores, positive: Flags) -> float:
    """The chance that a positive outscores a negative. A tie counts half."""
    negatives, positives = np.sort(scores[~positive]), scores[positive]
    beaten = np.searchsorted(negatives, positives) + np.searchsorted(negatives, positives, "right")
    return float(beaten.mean() / (2 * len(negatives)))


def top_quarter(scores: Scores, positive: Flags) -> float:
    """The share of the positives among the best quarter of all pairs. Ties go against them."""
    best = np.lexsort((positive, -scores))[: math.ceil(len(scores) / 4)]
    return float(positive[best].sum() / positive.sum())


def on_sample(
    measure: Callable[[Scores, Flags], float],
    scores: Scores,
    positive: Flags,
    rows: NDArray[np.intp],
) -> float | None:
    """`measure` of some rows, or None if they are not of both kinds."""
    return measure(scores[rows], positive[rows]) if 0 < positive[rows].sum() < len(rows) else None


def with_interval(
    measure: Callable[[NDArray[np.intp]], float | None], groups: Sequence[str]
) -> dict[str, Any]:
    """`measure` of all rows, and its 95% interval from resampling whole groups of rows.

    One dream's pairs are not independent. `measure` gives None for a sample that it cannot use.
    """
    _, group = np.unique(groups, return_inverse=True)
    rows, count = np.arange(len(groups)), int(group.max()) + 1
    random = np.random.default_rng(0)
    draws = (
        np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES)
    )
    samples = [measure(np.repeat(rows, draw[group])) for draw in draws]
    low, high = np.percentile([each for each in samples if each is not None], [2.5, 97.5])
    return {
        "value": round(measure(rows) or 0.0, 4),
        "interval": [round(float(low), 4), round(float(high), 4)],
    }
