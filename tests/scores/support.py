from dataclasses import replace

from scores.trials import Firsts, Trial

HIT = Firsts(discovery_machine=30.5)


def dreams(count, hits=0, prefix="d", firsts=None, followed_days=400, **fields):
    """Distinct ideas. The first `hits` of them have a discovery on day 30."""
    return [
        Trial(
            f"{prefix}{n}",
            f"{prefix}{n}",
            followed_days=followed_days,
            firsts=HIT if n < hits else firsts or Firsts(),
            **fields,
        )
        for n in range(count)
    ]


def decoys_of(real, hits=0):
    return [
        replace(
            dream,
            id=f"y{dream.id}",
            kind="decoy",
            stands_for=dream.id,
            firsts=HIT if n < hits else Firsts(),
        )
        for n, dream in enumerate(real)
    ]
