import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import KaplanMeierFitter
from scipy.stats import binomtest

from scores.estimates.intervals import proportion, ratio_interval
from scores.estimates.survival import Cohort
from tests.scores.simulated import entries, waits


def cohort(seed, *, clustered=False, weighted=False):
    rng = np.random.default_rng(seed)
    clusters, followed = entries(rng, 150)
    # Whole days, so that hits and ends of follow-up tie.
    first, followed = np.ceil(waits(rng, clusters, 0.55) / 5) * 5, np.ceil(followed / 5) * 5 + 5
    weights = rng.integers(1, 4, len(first)) if weighted else np.ones(len(first))
    return Cohort(first, followed, clusters if clustered else np.arange(len(first)), 1.0 * weights)


def fitted(one, weights=None):
    weights = one.weights if weights is None else weights
    return KaplanMeierFitter().fit(one.ends, one.hit, weights=weights)


@pytest.mark.parametrize("seed", range(4))
def test_rates_and_quartiles_agree_with_lifelines(seed):
    ours = cohort(seed, weighted=seed % 2)
    theirs = fitted(ours)
    for day in (5, 90, 180, 365):
        assert ours.by(day).value == pytest.approx(
            1 - theirs.survival_function_.iloc[:, 0].asof(day), abs=1e-12
        )
    for share in (0.25, 0.5, 0.99):
        assert (ours.day_reaching(share) or np.inf) == theirs.percentile(1 - share)


def test_numbers_at_risk_and_variance_agree_with_lifelines():
    ours = cohort(7)
    theirs = fitted(ours)
    for day in theirs.event_table.index[1:60:7]:
        assert ours.at_risk(day) == theirs.event_table.at_risk[day]
        # Greenwood's standard error, read back from their log-log interval.
        waiting, low = (
            theirs.survival_function_.loc[day].iloc[0],
            theirs.confidence_interval_.loc[day].iloc[0],
        )
        error = np.log(np.log(low) / np.log(waiting)) / 1.959964 * waiting * -np.log(waiting)
        assert np.sqrt(ours.by(day).variance) == pytest.approx(error, rel=1e-6)


def test_the_variance_is_that_of_resampling_whole_clusters():
    ours, rng = cohort(3, clustered=True), np.random.default_rng(0)
    values = []
    for _ in range(1500):
        drawn = np.bincount(rng.integers(150, size=150), minlength=150)[ours.clusters]
        rows = np.repeat(np.arange(len(drawn)), drawn)
        again = Cohort(ours.first[rows], ours.followed[rows], rows, ours.weights[rows])
        values.append(again.by(180).value)
    assert ours.by(180).variance == pytest.approx(np.var(values), rel=0.12)


def test_copies_of_every_idea_leave_the_interval_as_it_was():
    one = cohort(5)
    copies = Cohort(*(np.tile(c, 20) for c in (one.first, one.followed, one.clusters, one.weights)))
    assert copies.by(365).interval() == pytest.approx(one.by(365).interval())


@pytest.mark.parametrize("hits", [0, 40])
def test_with_no_hits_or_no_misses_the_interval_is_the_exact_one(hits):
    exact = binomtest(hits, 40).proportion_ci()
    found = proportion(np.arange(40) < hits, np.arange(40)).interval()
    assert found == pytest.approx((exact.low, exact.high))


rows = st.tuples(
    st.sampled_from([0, 1, 5, 9, np.inf]), st.sampled_from([0, 5, 9]), st.integers(0, 4)
)


@given(st.lists(rows, max_size=25), st.lists(rows, max_size=25))
def test_intervals_hold_their_own_estimates(some, others):
    estimates = []
    for sample in (some, others):
        first, followed, clusters = map(np.array, zip(*sample, (np.inf, 9, 0), strict=True))
        estimates.append(estimate := Cohort(first, followed, clusters, np.ones(len(first))).by(9))
        low, high = estimate.interval()
        assert 0 <= low <= estimate.value <= high <= 1 and low < high
    top, bottom = estimates
    low, high = ratio_interval(top, bottom)
    assert low < high
    assert low <= top.value / bottom.value <= high if bottom.value else high == np.inf
