"""Registries with a known truth, as the trials that the statistics would be given."""

import numpy as np

from scores.trials import Firsts, Mirror, Night, Side, Trial


def waits(rng, clusters, yearly, shape=1.0):
    """Weibull days to a hit, `yearly` of them within 365. Most near-duplicates share theirs."""
    shared = rng.exponential(size=clusters.max() + 1)[clusters]
    drawn = np.where(rng.random(len(clusters)) < 0.8, shared, rng.exponential(size=len(clusters)))
    return 365 * (drawn / -np.log1p(-yearly)) ** (1 / shape)


def true_rate(day, yearly, shape=1.0):
    return 1 - (1 - yearly) ** ((day / 365) ** shape)


def entries(rng, ideas, age=730):
    """Clusters of uneven size, and their follow-up in a registry that grows ever faster."""
    clusters = np.repeat(np.arange(ideas), np.minimum(rng.zipf(3, ideas), 30))
    first = age * (1 - np.sqrt(rng.random(ideas)))
    return clusters, np.maximum(0, first[clusters] - rng.exponential(10, len(clusters)))


def registry(seed, ideas=400, yearly=0.1, by_chance=None, unjudged=0.0):
    """Dreams, one decoy each, a control arm and mirrors. All three nulls hit at `by_chance`."""
    rng = np.random.default_rng(seed)
    by_chance = yearly if by_chance is None else by_chance
    clusters, followed = entries(rng, ideas)
    real, decoy, control, after = (
        waits(rng, clusters, rate) for rate in (yearly, by_chance, by_chance, yearly)
    )
    before, loose = waits(rng, clusters, by_chance), waits(rng, clusters, 0.6)
    trials = []
    for n, cluster in enumerate(clusters):
        band = int(rng.integers(3))
        labels = {
            "generator": f"model-{cluster % 3}",
            "band": ("near", "middle", "far")[band],
            "run": f"run{n // 20}",
        }
        shared = {"followed_days": followed[n], "registrant": f"reg{cluster % 3}", "labels": labels}

        def firsts(first, n=n):
            basis = "discovery_reviewed" if rng.random() < 0.5 else "discovery_machine"
            waiting = rng.uniform(0, followed[n]) if rng.random() < unjudged else None
            seen = {basis: first} if first <= followed[n] else {}
            near = min(first, loose[n])
            return Firsts(**seen, loose=near if near <= followed[n] else None, unjudged=waiting)

        def text():
            return {"words": int(rng.integers(60, 120)), "closeness": rng.normal(0.7, 0.03)}

        sides = (Side(bool(wait[n] <= 365), bool(loose[n] <= 365)) for wait in (before, after))
        own = {"mirror": Mirror(1000, *sides), "distance": 0.2 * band + 0.3, "useful": n % 3 == 0}
        trials += [
            Trial(f"d{n}", f"c{cluster}", firsts=firsts(real[n]), **shared, **text(), **own),
            Trial(f"k{n}", f"k{cluster}", "control", firsts=firsts(control[n]), **shared),
            Trial(
                f"y{n}",
                f"c{cluster}",
                "decoy",
                firsts=firsts(decoy[n]),
                stands_for=f"d{n}",
                **shared,
                **text(),
            ),
        ]
    return trials


def nights(trials):
    runs = dict.fromkeys(trial.labels["run"] for trial in trials)
    return [Night(run, "", 200, 120, 50, 10, 20, usd=1.5) for run in runs]
