"""Several sets side by side, each over the same number of days."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scores.backtest.reporting import known_share
from scores.backtest.shape import Comparison, Row
from scores.report import HORIZONS, Report, report
from scores.trials import Trial


def compare(sets: Mapping[str, Sequence[Trial]]) -> Comparison:
    """The horizon follows from the dates alone, so none is picked for its result."""
    followed = (int(trials[0].followed_days) for trials in sets.values())
    days = min((each for each in followed if each), default=HORIZONS[0])
    pooled = [_of_set(trial, name) for name, trials in sets.items() for trial in trials]
    together = report(pooled, horizons=[days])
    [by_set] = (each for each in together.comparisons if each.label == "generator")
    ranks = {group.name: group.rank for group in by_set.groups}
    rows = [
        _row(name, trials, report(trials, horizons=[days]), ranks.get(name))
        for name, trials in sets.items()
    ]
    return Comparison(days=days, rows=rows, together=_row("All sets", pooled, together, None))


def _of_set(trial: Trial, name: str) -> Trial:
    return replace(
        trial,
        id=f"{name}/{trial.id}",
        cluster=f"{name}/{trial.cluster}",
        stands_for=trial.stands_for and f"{name}/{trial.stands_for}",
        labels={"generator": name},
        registrant=name,
    )


def _row(name: str, trials: Sequence[Trial], found: Report, rank: tuple[int, int] | None) -> Row:
    checked = any(check.finding != "too_few" for check in found.fairness)
    return Row(
        name=name,
        dreams=found.counts.dreams,
        distinct=found.counts.ideas,
        known_share=known_share(trials),
        hits=found.counts.hits,
        rate=found.headline.rate,
        over_decoys=found.lift("decoys"),
        with_donors=found.lift("decoys", "with_donors"),
        loose_over_decoys=found.lift("decoys", "loose"),
        over_mirror=found.lift("mirror"),
        loose_over_mirror=found.lift("mirror", "loose"),
        easy_null=found.headline.easy_null if checked else None,
        rank=rank,
    )
