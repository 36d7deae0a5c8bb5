"""Millions of pairs, reduced in PostgreSQL to a few dates for each dream or decoy."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection

from matching.controls.models import DecoyPair, DecoyVerdict, MirrorPaper
from matching.models import INDEPENDENT_PEOPLE, OPEN_GRADES, Pair, Verdict
from matching.outcomes import Clock
from papers.models import Paper
from scores.trials import Side

_DATE = "coalesce(v.paper_date, paper.submitted_at)"
# A pair whose paper was revised waits for another assessment, but keeps its grade until then.
_UNASSESSED = "p.protocol_id IS NULL AND p.score = 0 AND v.id IS NULL"
# A paper that took the idea from the dream was not foreseen, and no null can be cited.
_UNCITED = "v.cites IS NOT TRUE"
_LOOSE = "p.grade <> 'unrelated'"
# A citation with no answer on the idea is for adoption's figures, unless the paper is close.
_UNJUDGED = """CASE WHEN v.id IS NULL THEN p.grade = ANY(%(open)s)
    ELSE v.same_idea IS NULL AND (v.cites IS FALSE OR p.grade = ANY(%(open)s)) END"""
_UNREVIEWED = f"""(p.grade = ANY(%(open)s) OR v.same_idea OR {_UNJUDGED})
    AND coalesce(v.by, '') <> ALL(%(people)s)"""
_LATER = f"{_DATE} > to_timestamp(idea.start) AND {_UNCITED}"
_DONORS_MATCH = "v.same_idea IS TRUE AND p.id = ANY(%(apart)s::bigint[])"
_STATED = "v.same_idea IS TRUE AND NOT v.own_work"

_DATES = f"""
SELECT p.dream_id,
    min({_DATE}) FILTER (WHERE {_LATER} AND {_LOOSE}),
    min({_DATE}) FILTER (WHERE {_LATER} AND {_UNJUDGED}),
    min({_DATE}) FILTER (WHERE {_LATER} AND {_UNREVIEWED} AND NOT ({_DONORS_MATCH})),
    min({_DATE}) FILTER (WHERE {_LATER} AND {_UNASSESSED}),
    min({_DATE}) FILTER (WHERE {_UNJUDGED} OR {_UNASSESSED})
FROM {{pairs}} p
JOIN unnest(%(seqs)s::bigint[], %(starts)s::float8[]) idea (seq, start) ON idea.seq = p.dream_id
JOIN {Paper._meta.db_table} paper ON paper.id = p.paper_id
LEFT JOIN {{verdicts}} v ON v.id = p.verdict_id
WHERE {_LOOSE} OR p.verdict_id IS NOT NULL OR p.protocol_id IS NULL
GROUP BY p.dream_id
"""
_SIDES = f"""
SELECT m.dream_id, m.later, bool_or({_UNASSESSED}),
    bool_or({_STATED} AND v.cites IS FALSE),
    bool_or({_LOOSE} AND {_UNCITED}),
    bool_or(({_UNJUDGED} OR ({_STATED} AND v.cites IS NULL)) AND {_UNCITED})
FROM {MirrorPaper._meta.db_table} m
JOIN {Pair._meta.db_table} p USING (dream_id, paper_id)
LEFT JOIN {Verdict._meta.db_table} v ON v.id = p.verdict_id
WHERE NOT m.of_decoy
GROUP BY m.dream_id, m.later
"""


class Dates(NamedTuple):
    """Of the first paper of each sort after the idea's time."""

    loose: datetime | None = None
    unjudged: datetime | None = None
    unreviewed: datetime | None = None
    unassessed: datetime | None = None
    # Of any date: the first paper that may yet turn out to be the same idea.
    open_since: datetime | None = None


def first_dates(
    clocks: Mapping[int, Clock], *, decoys: bool = False, apart: Collection[int] = ()
) -> dict[int, Dates]:
    """By the dream's sequence number. `apart` are decoys' pairs with their donors' papers."""
    pairs, verdicts = (DecoyPair, DecoyVerdict) if decoys else (Pair, Verdict)
    query = _DATES.format(pairs=pairs._meta.db_table, verdicts=verdicts._meta.db_table)
    starts = (max(clock.received, clock.time).timestamp() for clock in clocks.values())
    rows = _rows(query, seqs=_array(clocks), starts=_array(starts), apart=_array(apart))
    return {seq: Dates(*dates) for seq, *dates in rows}


def mirror_sides() -> dict[tuple[int, bool], Side | None]:
    """By dream, and by whether it is the later side. None until all its pairs are assessed."""
    return {
        (seq, later): None if waiting else Side(*found)
        for seq, later, waiting, *found in _rows(_SIDES)
    }


def _array(numbers: Iterable[float]) -> str:
    # As text: the driver adapts a list item by item.
    return "{" + ",".join(map(str, numbers)) + "}"


def _rows(query: str, **values: Any) -> list[tuple[Any, ...]]:
    common = {"open": list(OPEN_GRADES), "people": [str(by) for by in INDEPENDENT_PEOPLE]}
    with connection.cursor() as cursor:
        cursor.execute(query, common | values)
        return list(cursor.fetchall())
