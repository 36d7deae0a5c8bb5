"""Assess pairs with the local matcher, each only once however often a backtest is run."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple
from typing import cast

from common.progress import progress_bar
from matching.engine import reading
from matching.engine.embedding import Vectors
from matching.engine.local import Assessment, Grade, LocalMatcher
from matching.engine.texts import Article, Idea
from scores.backtest.candidates import Texts
from scores.backtest.models import Assessed

_PAIRS_A_STEP = 64
_KEYS_A_QUERY = 5000


def _key(matcher: str, idea: Idea, article: Article) -> str:
    parts = [matcher, astuple(idea), astuple(article)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def assess(
    matcher: LocalMatcher,
    pairs: Iterable[Texts],
    vectors: Mapping[Idea | Article, Vectors],
    *,
    show: bool,
) -> dict[Texts, Assessment]:
    """Each step is stored as it ends, so an interrupted run goes on where it stopped."""
    described = json.dumps(matcher.describe(), sort_keys=True)
    keys = {pair: _key(described, *pair) for pair in pairs}
    stored = _stored(list(keys.values()))
    found = {pair: stored[key] for pair, key in keys.items() if key in stored}
    owed = list(_in_reading_order([pair for pair in keys if pair not in found]))
    with progress_bar("Assessing", len(owed), " pairs", show=show) as bar:
        for start in range(0, len(owed), _PAIRS_A_STEP):
            step = owed[start : start + _PAIRS_A_STEP]
            found.update(zip(step, matcher.assess(step, vectors=vectors), strict=True))
            rows = [Assessed(key=keys[pair], **asdict(found[pair])) for pair in step]
            Assessed.objects.bulk_create(rows, ignore_conflicts=True)
            bar.update(len(step))
    return found


def _stored(keys: Sequence[str]) -> dict[str, Assessment]:
    return {
        row.key: Assessment(row.score, cast(Grade, row.grade), row.evidence)
        for start in range(0, len(keys), _KEYS_A_QUERY)
        for row in Assessed.objects.filter(key__in=keys[start : start + _KEYS_A_QUERY])
    }


def _in_reading_order(pairs: Sequence[Texts]) -> Iterator[Texts]:
    """Reading is the cost: take as many ideas as stay in memory, and their papers one by one."""
    places = {idea: n for n, idea in enumerate(dict.fromkeys(idea for idea, _ in pairs))}
    blocks: dict[int, list[Texts]] = defaultdict(list)
    for pair in pairs:
        blocks[places[pair[0]] // reading.REMEMBERED].append(pair)
    for block in blocks.values():
        yield from sorted(block, key=lambda pair: pair[1].text)
