"""2,000 simulated registries for each world. docs/statistics.md has more worlds."""

import numpy as np
import pytest

from scores.estimates.survival import Cohort
from tests.scores.coverage import WORLDS, coverage
from tests.scores.simulated import entries, waits


@pytest.mark.parametrize("world", ["rare hits", "30 hits by day 365", "common hits"])
def test_intervals_cover_the_truth_and_are_not_too_wide(world):
    by_day = coverage(WORLDS[world], seed=0)
    assert (by_day[365].expected >= 30) == (world != "rare hits")
    for found in by_day.values():
        most = 0.97 if found.expected >= 30 else 1
        assert 0.93 <= found.rate <= most
        assert 0.93 <= found.lift <= most


def test_dreams_that_still_wait_do_not_pull_the_rate_down():
    rng = np.random.default_rng(0)
    clusters, followed = entries(rng, 100_000, age=500)
    young = Cohort(waits(rng, clusters, 0.1), followed, clusters, np.ones(len(clusters)))
    assert young.hit.mean() < 0.05
    assert young.by(365).value == pytest.approx(0.1, abs=0.005)
