"""Recompute a season's figures from a clone of the log. It needs no database."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from common.errors import RegistryError
from dream_client.audit import audit_log, records
from dream_client.bitcoin import Header, HeaderUnavailable
from dream_client.clone import Clone, open_log
from dream_client.errors import ClientError
from dream_client.record import Malformed, Record, body_content
from scores.exhibits.answer import sentences
from scores.report import METHOD, as_json
from scores.seasons import table
from scores.seasons.terms import Season, seasons_in
from scores.trials import Reviews, Trial

# Figures are rounded to six digits, and another processor may round the last one the other way.
_TOLERANCE = 2e-5
# A proven time may lie a little before the time received, since block times are loose.
_CLOCK_SLACK = timedelta(hours=6)


@dataclass
class Checked:
    season: str
    rows: int = 0
    faults: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    answer: list[str] = field(default_factory=list)
    # As recomputed.
    report: dict[str, Any] | None = None


class _NoBlocks:
    network = "mainnet"

    def header(self, height: int) -> Header:
        raise HeaderUnavailable("blocks are left to dream audit")


def check_season(source: str, name: str) -> Checked:
    """Raises RegistryError where there is nothing to check, which is not a disagreement."""
    try:
        with open_log(source) as clone:
            if faults := audit_log(clone, _NoBlocks()).faults:
                return Checked(name, faults=[f"the log fails its audit: {faults[0]}"])
            return _check(clone, name)
    except (ClientError, Malformed) as error:
        raise RegistryError(str(error)) from None
    except (LookupError, TypeError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise RegistryError(f"this version cannot read the season's entries: {reason}") from None


def _check(clone: Clone, name: str) -> Checked:
    kinds: dict[str, list[Record]] = defaultdict(list)
    bodies = {}
    for record, body in records(clone):
        kinds[record.kind].append(record)
        if record.kind == "season":
            bodies[record.id] = body_content(body) if body else {}
    declared = seasons_in(kinds["season"])
    named = [season for season in declared if name in (season.terms.name, season.declaration.id)]
    if not named:
        others = ", ".join(season.terms.name for season in declared) or "none"
        raise RegistryError(f"the log has no season {name}. It has: {others}")
    season = named[0]
    if not (finale := season.finale):
        raise RegistryError(f"the season {name} is not closed in this clone, so it has no figures")
    if finale.facts["method"] != METHOD:
        raise RegistryError(
            f"the season used method {finale.facts['method']}, and this version has {METHOD}"
        )
    parts, logged = [bodies[part.id] for part in season.parts], bodies[finale.id]
    trials = table.trials_in(parts)
    report = table.report_of(parts, Reviews(**logged["reviews"]), season.terms.horizons)
    found = Checked(name, len(trials), answer=sentences(report.headline), report=as_json(report))
    if len(named) > 1 or len(parts) != finale.facts["parts"]:
        found.faults.append("the season is declared twice, or its table has parts too many or few")
    verdicts = [verdict for verdict in kinds["verdict"] if verdict.seq < finale.facts["size"]]
    found.faults += _departures(season, trials, kinds["dream"], verdicts)
    found.faults += _differences(logged["report"], found.report, "report")
    if matchers := season.other_matchers:
        found.notices.append(
            f"Matchers other than the declared one were used: {', '.join(matchers)}."
        )
    return found


def _departures(
    season: Season, trials: list[Trial], dreams: list[Record], verdicts: list[Record]
) -> Iterator[str]:
    """Where the table says other than the log's own entries."""
    if season.terms.opens < season.declaration.received:
        yield "the season was declared after it opened"
    owed = {dream.id: dream for dream in dreams if season.takes(dream)}
    replaced = {verdict.facts["supersedes"] for verdict in verdicts}
    standing = defaultdict(list)
    for verdict in verdicts:
        if verdict.id not in replaced:
            standing[verdict.refers_to].append(verdict.facts)
    for trial in trials:
        if trial.kind == "decoy":
            continue
        if (dream := owed.pop(trial.id, None)) is None:
            yield f"{trial.id} is in the table twice, or is not a dream of the season"
        elif dream.facts["control"] != (trial.kind == "control"):
            yield f"{trial.id} is a control in only one of the table and the log"
        else:
            yield from _unfounded_hits(trial, dream, standing[dream.id], season.terms.ends)
    yield from (f"{key} is a dream of the season, and is not in the table" for key in owed)


def _unfounded_hits(
    trial: Trial, dream: Record, verdicts: list[dict[str, Any]], end: datetime
) -> Iterator[str]:
    for outcome, answer in (("discovery", "same_idea"), ("adoption", "cites")):
        for basis in ("machine", "reviewed"):
            if (days := getattr(trial.firsts, f"{outcome}_{basis}")) is None:
                continue
            earliest = dream.received + timedelta(days=days) - _CLOCK_SLACK
            bearing = (one for one in verdicts if one[answer] and one["basis"] == basis)
            if not any(earliest <= datetime.fromisoformat(v["paper_date"]) <= end for v in bearing):
                yield f"no logged verdict bears out the {basis} {outcome} of {trial.id}"


def _differences(logged: Any, found: Any, path: str) -> Iterator[str]:
    """Fields that a later version has added are not compared."""
    if isinstance(logged, dict) and isinstance(found, dict):
        for key, value in logged.items():
            yield from _differences(value, found.get(key), f"{path}.{key}")
    elif isinstance(logged, list) and isinstance(found, list) and len(logged) == len(found):
        for place, (one, other) in enumerate(zip(logged, found, strict=True)):
            yield from _differences(one, other, f"{path}[{place}]")
    elif logged != found:
        numbers = all(isinstance(value, int | float) for value in (logged, found))
        fractions = numbers and isinstance(found, float)
        if not (fractions and math.isclose(logged, found, rel_tol=_TOLERANCE, abs_tol=1e-9)):
            yield f"{path} is logged as {logged!r:.60}, and recomputes as {found!r:.60}"
