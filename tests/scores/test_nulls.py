from dataclasses import replace

import pytest

from scores.report import nulls, report
from scores.report.sample import Sample
from scores.trials import Firsts, Mirror, Side, Trial
from tests.scores.simulated import registry
from tests.scores.support import decoys_of, dreams


def findings(trials):
    table = Sample.of(trials)
    real, controls, decoys = (
        table.where(table["kind"] == k) for k in ("dream", "control", "decoy")
    )
    return (
        nulls.over_decoys(real, decoys, "strict", 180).finding,
        nulls.over_control_arms(real, controls, "strict", 180).finding,
        nulls.over_mirror(real, "strict").finding,
    )


def test_no_null_shows_a_lift_where_there_is_none():
    found = [findings(registry(seed, ideas=120, yearly=0.4)) for seed in range(100)]
    for by_one_null in zip(*found, strict=True):
        # A 95% interval errs upwards in 2.5 of 100, and in more than 6 with a chance of 1%.
        assert by_one_null.count("above") <= 6
        assert by_one_null.count("no_difference") >= 90


def test_every_null_shows_a_lift_where_there_is_one():
    found = report(registry(0, ideas=1500, yearly=0.3, by_chance=0.1), horizons=[365])
    for null in ("decoys", "control_arm", "mirror"):
        lift = found.lift(null)
        assert lift.finding == "above" and lift.low < 3 < lift.high
    assert found.lift("mirror", "loose").finding == "no_difference"
    assert found.chance[0].rate.low < 0.105 < found.chance[0].rate.high
    assert [check.finding for check in found.fairness] == ["alike", "alike"]


def test_a_dream_without_a_decoy_is_in_the_rate_but_not_in_the_lift():
    paired, bare = dreams(40, hits=4), dreams(40, hits=40, prefix="bare")
    found = report([*paired, *bare, *decoys_of(paired, hits=4)]).headline
    assert (found.rate.value, found.lift.value, found.lift.dreams.of) == (0.55, 1, 40)
    assert (found.hits_compared, found.hits_by_chance) == (4, 4)


def test_a_dream_with_many_decoys_weighs_no_more_in_the_null():
    real = dreams(20, hits=2)
    decoys = decoys_of(real, hits=2)
    more = [replace(decoys[0], id=f"again{n}") for n in range(30)]
    assert report([*real, *decoys, *more]).lift("decoys").value == 1


def test_donors_papers_are_counted_apart():
    real = dreams(40, hits=8)
    decoys = decoys_of(real, hits=2)
    decoys[-6:] = [replace(decoy, donor_match=10) for decoy in decoys[-6:]]
    found = report([*real, *decoys])
    assert found.counts.donor_matches == 6
    assert (found.lift("decoys").value, found.lift("decoys", "with_donors").value) == (4, 1)
    assert (found.headline.hits_by_chance, found.headline.hits_by_chance_at_most) == (2, 8)


def test_a_control_arm_is_compared_with_its_own_daemon_alone():
    """Pooled, the strong daemon's dreams would beat the weak daemon's controls."""
    trials = [
        *dreams(200, hits=100, prefix="a", registrant="strong"),
        *dreams(10, hits=5, prefix="b", registrant="strong", kind="control"),
        *dreams(10, hits=1, prefix="c", registrant="weak"),
        *dreams(200, hits=20, prefix="d", registrant="weak", kind="control"),
        *dreams(50, hits=50, prefix="e", registrant="has no arm"),
    ]
    found = report(trials)
    lift = found.lift("control_arm")
    assert (lift.value, lift.finding, lift.dreams.of) == (1, "no_difference", 210)
    assert (found.counts.dreams, found.counts.hits) == (260, 151)


def test_one_owners_strong_daemon_is_not_set_against_the_controls_of_their_weak_one():
    def made(generator, kind, hits):
        return dreams(100, hits, generator + kind, kind=kind, labels={"generator": generator})

    weak = [*made("weak", "dream", 10), *made("weak", "control", 10)]
    strong = made("strong", "dream", 60)
    lift = report([*weak, *strong]).lift("control_arm")
    assert (lift.value, lift.dreams.of) == (1, 100)
    assert report([*strong, *made("shuffled", "control", 10)]).lift("control_arm").value == 6


def test_arms_too_small_to_show_their_own_variance_give_no_lift():
    def arms(size):
        return [
            trial
            for name in "abcdefghijklmnopqrst"
            for kind, hits in (("dream", size), ("control", 0))
            for trial in dreams(size, hits, name + kind, kind=kind, registrant=name)
        ]

    assert report(arms(9)).lift("control_arm").finding == "too_few"
    assert report(arms(10)).lift("control_arm").finding == "above"


def test_controls_that_stay_sealed_give_no_lift():
    sealed = dreams(50, prefix="k", kind="control", state="unrevealed")
    assert report([*dreams(50, hits=25), *sealed]).lift("control_arm").finding == "too_few"


def test_the_mirror_counts_dreams_that_were_already_known():
    both = Mirror(500, Side(strict=True), Side(strict=True))
    lift = report(dreams(30, state="already_known", mirror=both)).lift("mirror")
    assert (lift.value, lift.null.hits) == (1, 30)
    assert lift.low < 1 < lift.high


def test_no_lift_is_claimed_while_the_decoys_candidates_could_undo_it():
    real = dreams(100, hits=30)
    judged = decoys_of(real, hits=3)
    assert report([*real, *judged]).lift("decoys").finding == "above"
    waiting = [replace(decoy, firsts=Firsts(unjudged=5)) for decoy in judged[-30:]]
    lift = report([*real, *judged[:-30], *waiting]).lift("decoys")
    assert (lift.finding, lift.value, lift.most) == ("open", 10, 10)
    assert lift.least == pytest.approx(30 / 33, abs=1e-5)


def test_a_null_without_a_match_leaves_the_lift_unbounded():
    real = dreams(100, hits=30)
    lift = report([*real, *decoys_of(real)]).lift("decoys")
    assert (lift.finding, lift.value, lift.high) == ("above", None, None)
    assert 5 < lift.low < 10


@pytest.mark.parametrize("change", [{"words": 60}, {"closeness": 0.6}])
def test_decoys_that_are_easy_to_beat_are_called_so(change):
    real = dreams(40, hits=20, words=100, closeness=0.7)
    assert not report([*real, *decoys_of(real)]).headline.easy_null
    easy = [replace(decoy, **change) for decoy in decoys_of(real)]
    assert report([*real, *easy]).headline.easy_null


def test_a_decoy_of_no_dream_is_left_out():
    stray = Trial("y", "y", "decoy", followed_days=400, stands_for="gone")
    assert report([*dreams(10), stray]).counts.decoys == 0
