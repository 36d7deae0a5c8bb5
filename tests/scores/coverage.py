"""How often the intervals hold a known truth. Run this module to print the table."""

import sys
from typing import NamedTuple

import numpy as np

from scores.estimates.intervals import ratio_interval
from scores.estimates.survival import Cohort
from scores.report.rates import FEWEST_IDEAS
from tests.scores.simulated import entries, true_rate, waits

REGISTRIES = 2000
HORIZONS = (90, 180, 365)


class World(NamedTuple):
    ideas: int
    yearly: float
    # Above 1, hits come mostly late.
    shape: float = 1.0


WORLDS = {
    "almost no hits": World(200, 0.002),
    "rare hits": World(300, 0.015),
    "rare and late hits": World(300, 0.03, shape=2),
    "a small registry": World(60, 0.1),
    "30 hits by day 365": World(400, 0.1),
    "30 hits by day 90": World(1100, 0.1),
    "common hits": World(300, 0.6),
}


class Coverage(NamedTuple):
    expected: float
    rate: float
    lift: float


def coverage(world, seed, lift=2):
    """For each horizon. The null's yearly rate is the dreams' over `lift`."""
    rng = np.random.default_rng(seed)
    rates = world.yearly, world.yearly / lift
    seen = {day: [] for day in HORIZONS}
    for _ in range(REGISTRIES):
        clusters, followed = entries(rng, world.ideas)
        real, null = (
            Cohort(
                waits(rng, clusters, rate, world.shape), followed, clusters, np.ones(len(clusters))
            )
            for rate in rates
        )
        for day in HORIZONS:
            if real.ideas_followed(day) >= FEWEST_IDEAS:
                truth, chance = (true_rate(day, rate, world.shape) for rate in rates)
                estimate = real.by(day)
                low, high = estimate.interval()
                least, most = ratio_interval(estimate, null.by(day))
                held = low <= truth <= high, least <= truth / chance <= most
                seen[day].append((real.hits(day), *held))
    return {day: Coverage(*np.mean(rows, axis=0)) for day, rows in seen.items()}


if __name__ == "__main__":
    for name, world in WORLDS.items():
        found = coverage(world, int(sys.argv[1]) if sys.argv[1:] else 0)
        cells = (f"{c.expected:.1f} | {c.rate:.1%} | {c.lift:.1%}" for c in found.values())
        print("|", name, "|", " | ".join(cells), "|")
