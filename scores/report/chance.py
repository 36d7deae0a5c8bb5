"""What the decoys say of chance, and whether they are a fair null."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import gammaincinv, stdtrit

from scores.estimates.intervals import ALPHA, step_of, sums
from scores.estimates.survival import Cohort
from scores.report.nulls import MEASURES, Measure
from scores.report.rates import FEWEST_IDEAS, Rate, rounded
from scores.report.sample import Sample

_DAYS_A_YEAR = 365.25
# How far decoys may differ from their dreams: a share of the length, and a cosine.
_LENGTH_MARGIN = 0.1
_CLOSENESS_MARGIN = 0.02


@dataclass(frozen=True)
class Chance:
    measure: Measure
    years: float
    # First matches per decoy and year at risk.
    rate: Rate


@dataclass(frozen=True)
class Check:
    """Means over the decoys and over the dreams that they stand for."""

    name: Literal["words", "closeness"]
    pairs: int
    finding: Literal["too_few", "alike", "lower", "higher", "unsure"] = "too_few"
    dreams: float | None = None
    decoys: float | None = None
    # The 95% interval of decoys less dreams, and how much is tolerated.
    low: float | None = None
    high: float | None = None
    margin: float | None = None


def _years(cohort: Cohort) -> np.ndarray:
    return np.maximum(cohort.ends, 0) / _DAYS_A_YEAR


def _per_year(cohort: Cohort) -> float:
    exposure = float(cohort.weights @ _years(cohort))
    return float(cohort.weights @ cohort.hit) / exposure if exposure else math.inf


def chance(decoys: Sample, measure: Measure) -> Chance:
    bounds = MEASURES[measure](decoys)
    cohort, years = bounds.judged, _years(bounds.judged)
    total = rounded(float(years.sum())) or 0.0
    if decoys.ideas(years > 0) < FEWEST_IDEAS:
        return Chance(measure, total, Rate(cohort.hits(), len(decoys)))
    value, exposure = _per_year(cohort), float(cohort.weights @ years)
    moves = sums(cohort.clusters, cohort.weights * (cohort.hit - value * years)) / exposure
    # Fay and Feuer's gamma interval: one more cluster might have matched.
    at_risk = cohort.weights[years > 0]
    step = step_of(cohort.clusters[years > 0], at_risk) * at_risk.sum() / exposure
    variance = max(float(moves @ moves), 1e-12)
    low = _gamma(value, variance, ALPHA / 2) if value else 0.0
    high = _gamma(value + step, variance + step**2, 1 - ALPHA / 2)
    figures = value, low, high, _per_year(bounds.least), _per_year(bounds.most)
    return Chance(measure, total, Rate(cohort.hits(), len(decoys), None, *map(rounded, figures)))


def _gamma(mean: float, variance: float, level: float) -> float:
    return float(gammaincinv(mean**2 / variance, level)) * variance / mean


def check(decoys: Sample, name: Literal["words", "closeness"]) -> Check:
    made, real = decoys[name], decoys.at(decoys["stands_for"])[name]
    held = np.isfinite(made + real) & ((real > 0) | (name != "words"))
    ideas, pairs = decoys.ideas(held), int(held.sum())
    if ideas < FEWEST_IDEAS:
        return Check(name, pairs)
    weights = decoys["weight"][held] / decoys["weight"][held].sum()
    made, real = made[held], real[held]
    gap = float(weights @ (made - real))
    moves = sums(decoys["cluster"][held], weights * (made - real - gap))
    error = math.sqrt(moves @ moves * ideas / (ideas - 1)) * stdtrit(ideas - 1, 1 - ALPHA / 2)
    margin = _LENGTH_MARGIN * float(weights @ real) if name == "words" else _CLOSENESS_MARGIN
    figures = map(rounded, (weights @ real, weights @ made, gap - error, gap + error, margin))
    if abs(gap) + error <= margin:
        return Check(name, pairs, "alike", *figures)
    if abs(gap) > max(margin, error):
        return Check(name, pairs, "lower" if gap < 0 else "higher", *figures)
    return Check(name, pairs, "unsure", *figures)
