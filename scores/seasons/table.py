"""A season's per-dream table, as the CSV that is logged. It holds ids, labels and numbers only."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, fields
from typing import Any

from pydantic import TypeAdapter

from scores.report import Report, report
from scores.report.sample import LABELS
from scores.trials import Firsts, Night, Reviews, Side, Trial

# With the longest labels, such a part still fits in a receipt.
ROWS_A_PART = 1000

_PLAIN = (
    *("id", "kind", "state", "cluster", "registrant", "stands_for", "followed_days"),
    *("prior_unjudged", "donor_match", "words", "closeness", "distance"),
)
_FIRSTS = [field.name for field in fields(Firsts)]
_SIDE = [field.name for field in fields(Side)]
_MIRROR = ["mirror_papers", *(f"{when}_{name}" for when in ("before", "after") for name in _SIDE)]
COLUMNS = {
    "trials": [*_PLAIN, *LABELS, *_FIRSTS, *_MIRROR],
    "runs": [field.name for field in fields(Night)],
}
_TRIAL, _NIGHT = TypeAdapter(Trial), TypeAdapter(Night)


def trial_row(trial: Trial) -> list[object]:
    mirror = trial.mirror
    return [
        *(getattr(trial, name) for name in _PLAIN),
        *(trial.labels.get(name) for name in LABELS),
        *(getattr(trial.firsts, name) for name in _FIRSTS),
        *(
            (mirror.papers, *vars(mirror.before).values(), *vars(mirror.after).values())
            if mirror
            else [None] * len(_MIRROR)
        ),
    ]


def _trial(row: dict[str, str]) -> Trial:
    def some(names: Iterable[str], prefix: str = "") -> dict[str, str]:
        return {name: row[prefix + name] for name in names if prefix + name in row}

    found: dict[str, Any] = {**some(_PLAIN), "labels": some(LABELS), "firsts": some(_FIRSTS)}
    if "mirror_papers" in row:
        sides = {when: some(_SIDE, f"{when}_") for when in ("before", "after")}
        found["mirror"] = {"papers": row["mirror_papers"], **sides}
    return _TRIAL.validate_python(found)


def _written(value: object) -> object:
    if isinstance(value, bool):
        return int(value)
    return round(float(value), 6) if isinstance(value, float) else value


def parts(trials: Sequence[Trial], nights: Sequence[Night]) -> list[dict[str, str]]:
    """The bodies of the table's entries. Each is a whole CSV file, with its header."""
    bodies = []
    rows: dict[str, Sequence[Sequence[object]]] = {
        "trials": [*map(trial_row, trials)],
        "runs": [*map(astuple, nights)],
    }
    for name, table in rows.items():
        for start in range(0, len(table), ROWS_A_PART):
            out = io.StringIO()
            some = ([*map(_written, row)] for row in table[start : start + ROWS_A_PART])
            csv.writer(out, lineterminator="\n").writerows([COLUMNS[name], *some])
            bodies.append({name: out.getvalue()})
    return bodies


def _rows(bodies: Iterable[Mapping[str, str]], name: str) -> Iterator[dict[str, str]]:
    for body in bodies:
        for row in csv.DictReader(io.StringIO(body.get(name, ""))):
            yield {column: value for column, value in row.items() if value}


def trials_in(bodies: Iterable[Mapping[str, str]]) -> list[Trial]:
    return [*map(_trial, _rows(bodies, "trials"))]


def report_of(bodies: Sequence[Mapping[str, str]], reviews: Reviews, horizons: list[int]) -> Report:
    """The finale is computed this way too, so that it rests on the logged table alone."""
    nights = [*map(_NIGHT.validate_python, _rows(bodies, "runs"))]
    return report(trials_in(bodies), nights=nights, reviews=reviews, horizons=horizons)
