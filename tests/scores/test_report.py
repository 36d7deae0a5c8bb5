import json
from dataclasses import replace

import pytest

from scores.report import as_json, from_json, report
from scores.report.groups import MOST_GROUPS
from scores.trials import Firsts, Night, Reviews
from tests.scores.simulated import nights, registry
from tests.scores.support import dreams


def rate(found, outcome="discovery", basis="either", days=365):
    [series] = [one for one in found.series if (one.outcome, one.basis) == (outcome, basis)]
    return next(point.rate for point in series.points if point.days == days)


def groups(found, label):
    [comparison] = [one for one in found.comparisons if one.label == label]
    return {group.name: group for group in comparison.groups}


@pytest.mark.parametrize("ideas", [0, 3, 80])
def test_a_report_survives_json(ideas):
    trials = registry(1, ideas, unjudged=0.2) if ideas else []
    found = report(trials, nights=nights(trials), reviews=Reviews(20, 2))
    assert from_json(json.loads(json.dumps(as_json(found), allow_nan=False))) == found


def test_known_unrevealed_and_withdrawn_dreams_stay_in_the_denominator():
    states = ("already_known", "unrevealed", "withdrawn", "redacted")
    others = [trial for state in states for trial in dreams(10, prefix=state, state=state)]
    found = report([*dreams(10, hits=5), *others, *dreams(9, 9, prefix="k", kind="control")])
    assert (found.headline.rate.value, found.counts.dreams, found.counts.hits) == (0.1, 50, 5)
    assert [getattr(found.counts, state) for state in states] == [10] * 4


def test_too_few_ideas_give_no_rate_however_often_they_are_copied():
    copies = [replace(one, cluster=str(n % 9)) for n, one in enumerate(dreams(900, hits=900))]
    found = report(copies)
    assert (found.days, found.headline.rate.value, found.counts.hits) == (None, None, 9)
    assert found.leads[0].count == 9


def test_a_horizon_that_no_dream_has_reached_has_no_rate():
    found = report(dreams(50, hits=5, followed_days=200))
    assert (found.days, rate(found, days=180).value, rate(found, days=180).at_risk) == (
        180,
        0.1,
        45,
    )
    assert (rate(found).value, rate(found).at_risk) == (None, 0)


def test_a_hit_beyond_follow_up_is_a_lead_but_in_no_rate():
    found = report(dreams(20, firsts=Firsts(discovery_machine=150.9), followed_days=100))
    assert rate(found, days=90).value == 0
    assert (found.leads[0].beyond_follow_up, found.leads[0].quartiles) == (20, [150] * 3)
    assert found.series[0].quartiles == [None] * 3


def test_a_quartile_is_given_once_it_is_reached():
    assert report(dreams(100, hits=30)).series[0].quartiles == [30.5, None, None]


def test_discovery_and_adoption_never_censor_each_other():
    both = Firsts(adoption_machine=10, discovery_reviewed=100, open_citation=5)
    found = report([*dreams(10, firsts=both), *dreams(10, prefix="e")])
    assert rate(found, "adoption", "machine").value == 0.5
    assert rate(found, "discovery", "reviewed").value == 0.5
    assert rate(found, "discovery", "machine").value == 0
    assert (found.counts.hits, found.counts.discoveries, found.counts.adoptions) == (10, 10, 10)


def test_a_reviewed_rate_stops_before_the_first_unreviewed_candidate():
    hidden = dreams(10, prefix="h", firsts=Firsts(discovery_reviewed=80, unreviewed=50))
    seen = dreams(10, prefix="s", firsts=Firsts(discovery_reviewed=60, unreviewed=70))
    found = rate(report([*hidden, *seen, *dreams(30)]), basis="reviewed")
    assert (found.hits, found.value, found.at_risk) == (10, 0.25, 30)
    assert (found.least, found.most) == (0.4, 0.4)


def test_the_reviewed_range_holds_the_truth_although_censoring_hides_every_hit():
    found = rate(report(dreams(100, hits=20)), basis="reviewed")
    assert (found.value, found.least, found.most) == (0, 0, 0.2)


def test_unjudged_candidates_leave_a_range_on_both_sides():
    later = dreams(20, prefix="l", firsts=Firsts(unjudged=10))
    doubted = dreams(10, hits=10, prefix="p", prior_unjudged=True)
    known = dreams(10, prefix="k", firsts=Firsts(unjudged=10), state="already_known")
    found = report([*later, *doubted, *known, *dreams(60, hits=5)])
    assert (rate(found).least, rate(found).value, rate(found).most) == (0.05, 0.15, 0.35)
    assert found.counts.awaiting_judgement == 20


def test_methods_are_ranked_only_where_the_intervals_allow():
    def ranks(**hits):
        made = (dreams(200, n, prefix=k, labels={"generator": k}) for k, n in hits.items())
        found = report([trial for some in made for trial in some])
        return {name: group.rank for name, group in groups(found, "generator").items()}

    assert ranks(a=20, b=30) == {"a": None, "b": None}
    assert ranks(a=20, b=30, c=100) == {"a": (2, 3), "b": (2, 3), "c": (1, 1)}


def test_only_so_many_runs_are_listed_and_never_by_their_results():
    runs = [dreams(1, hits=n < 5, prefix=f"r{n}-", labels={"run": f"r{n}"})[0] for n in range(70)]
    found = report(runs)
    assert list(groups(found, "run")) == [f"r{n}" for n in range(69, 69 - MOST_GROUPS, -1)]
    assert found.comparisons[-1].left_out == 70 - MOST_GROUPS


def test_bands_are_in_order_of_distance():
    assert list(groups(report(registry(0, 40)), "band")) == ["near", "middle", "far"]


def test_the_funnel_divides_only_by_runs_that_reported_both_numbers():
    trials = [
        *dreams(4, hits=2, prefix="a", labels={"run": "a", "generator": "g"}),
        *dreams(6, hits=6, prefix="b", labels={"run": "b"}),
    ]
    runs = [Night("a", "", 100, 80, usd=3), Night("b", "h", 900), Night("empty", "g", usd=1)]
    whole, g, h = report(trials, nights=runs).funnels
    assert (whole.pairs_sampled, whole.none_rate, whole.registered, whole.hits) == (
        1000,
        0.8,
        10,
        8,
    )
    assert (whole.usd_per_dream, whole.usd_per_hit, whole.critic_kills) == (1, 2, None)
    assert (g.generator, g.runs, h.usd, h.none_rate) == ("g", 2, None, None)


def test_diversity_within_and_across_generators():
    made = [("a", "1"), ("a", "1"), ("a", "2"), ("a", "3"), ("b", "3"), ("b", "4")]
    trials = [
        replace(trial, cluster=idea, labels={"generator": generator})
        for trial, (generator, idea) in zip(dreams(6), made, strict=True)
    ]
    everyone, a, b = report([*trials, *dreams(5, prefix="s", state="unrevealed")]).diversity
    assert (everyone.dreams, everyone.ideas, everyone.own) == (6, 4, 0.75)
    assert (a.distinct, b.distinct, b.own) == (0.75, 1, 0.5)


def test_usefulness_leaves_out_dreams_without_a_rating():
    rated = [*dreams(50, 20, "u", useful=True), *dreams(50, 5, "n", useful=False)]
    found = report([*rated, *dreams(50, 50)]).usefulness
    assert (found.rated, found.lift.value, found.lift.finding) == (100, 4, "above")


def test_the_matchers_error_rates_need_enough_reviews():
    errors = report([], reviews=Reviews(marked=40, false_positives=4, passed_over=3)).matcher
    assert (errors.false_positives.value, errors.misses.value) == (0.1, None)
