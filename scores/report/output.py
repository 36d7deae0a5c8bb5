"""What the daemons put out: the funnel from pairs to hits, its cost, and how varied it is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scores.report.groups import MOST_GROUPS
from scores.report.rates import rounded
from scores.report.sample import Sample
from scores.trials import Night


@dataclass(frozen=True)
class Funnel:
    """The steps are of the runs that report their pairs, the costs of those that report a cost."""

    # None for all generators together.
    generator: str | None
    runs: int
    runs_counted: int
    pairs_sampled: int
    none_outputs: int | None
    critic_kills: int | None
    corpus_duplicates: int | None
    registered: int
    not_known: int
    hits: int
    none_rate: float | None
    runs_costed: int
    usd: float | None
    usd_per_dream: float | None
    usd_per_hit: float | None


@dataclass(frozen=True)
class Diversity:
    generator: str | None
    # Those whose text can be read.
    dreams: int
    ideas: int
    distinct: float | None
    # The share of its ideas that no other generator had.
    own: float | None


def _over(top: float | None, bottom: float) -> float | None:
    return rounded(top / bottom) if bottom and top is not None else None


def _total(values: Sequence[int | None]) -> int | None:
    given = [value for value in values if value is not None]
    return sum(given) if given else None


def funnels(dreams: Sample, nights: Sequence[Night]) -> list[Funnel]:
    rows = {run: sample.rows for run, sample in dreams.split("run").items()}
    by_generator = defaultdict(list)
    for night in nights:
        # A run need not name its generator where its dreams do.
        named = set(dreams.at(rows[night.id])["generator"]) if night.id in rows else set()
        by_generator[night.generator or (named.pop() if len(named) == 1 else "")].append(night)
    names = sorted(by_generator, key=lambda name: (-len(by_generator[name]), name))[:MOST_GROUPS]

    def dreams_of(some: Sequence[Night]) -> Sample:
        found = [rows[night.id] for night in some if night.id in rows]
        return dreams.at(np.concatenate([dreams.rows[:0], *found]))

    def funnel(generator: str | None, some: Sequence[Night]) -> Funnel:
        counted = [night for night in some if night.pairs_sampled is not None]
        answered = [night for night in counted if night.none_outputs is not None]
        costed = [night for night in some if night.usd is not None]
        passed, paid = dreams_of(counted), dreams_of(costed)
        nones = _total([night.none_outputs for night in counted])
        usd = sum(night.usd or 0 for night in costed) if costed else None
        return Funnel(
            generator=generator,
            runs=len(some),
            runs_counted=len(counted),
            pairs_sampled=sum(night.pairs_sampled or 0 for night in counted),
            none_outputs=nones,
            critic_kills=_total([night.critic_kills for night in counted]),
            corpus_duplicates=_total([night.corpus_duplicates for night in counted]),
            registered=len(passed),
            not_known=int((passed["state"] != "already_known").sum()),
            hits=passed.ideas(passed.has_hit()),
            none_rate=_over(nones, sum(night.pairs_sampled or 0 for night in answered)),
            runs_costed=len(costed),
            usd=None if usd is None else round(usd, 6),
            usd_per_dream=_over(usd, len(paid)),
            usd_per_hit=_over(usd, paid.ideas(paid.has_hit())),
        )

    each = [funnel(name, by_generator[name]) for name in names]
    return [funnel(None, nights), *each] if nights else []


def diversity(dreams: Sample) -> list[Diversity]:
    read = dreams.where((dreams["state"] != "unrevealed") & (dreams["state"] != "redacted"))
    if not len(read):
        return []
    split = read.split("generator")
    ideas = {name: np.unique(sample["cluster"]) for name, sample in split.items()}
    generators = np.bincount(np.concatenate(list(ideas.values())))
    everyone = read.ideas()
    alone = _over(int((generators == 1).sum()), everyone)
    found = [Diversity(None, len(read), everyone, _over(everyone, len(read)), alone)]
    for name in sorted(split, key=lambda name: (-len(split[name]), name))[:MOST_GROUPS]:
        count, size = len(ideas[name]), len(split[name])
        own = _over(int((generators[ideas[name]] == 1).sum()), count)
        found.append(Diversity(name, size, count, _over(count, size), own))
    return found
