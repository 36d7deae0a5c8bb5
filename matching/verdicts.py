"""Record a verdict: in the log, unless it says no more than "loosely related"."""

import copy
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from common.errors import RegistryError
from dream_client.record import format_time
from matching.models import Pair, Protocol, Verdict
from matching.readable import still_readable
from timestamps.log import appending

# The columns that stand in a verdict's entry under the same name.
LOGGED_COLUMNS = (
    "by",
    "same_topic",
    "same_idea",
    "contradicts",
    "cites",
    "own_work",
    "ledger_class",
    "paper_version",
    "version_checked",
)
RESTORED_PAPER_FIELDS = ("categories", "date_basis", "version", "versions")


class Overtaken(RegistryError):
    """The pair changed while it was being judged."""


def bare_content(pair: Pair) -> dict[str, Any]:
    """The work as it is judged, with enough about a paper to restore it from the log."""
    work: dict[str, Any] = pair.work.as_judged()
    if paper := pair.paper:
        work |= {name: getattr(paper, name) for name in RESTORED_PAPER_FIELDS}
        work["submitted_at"] = format_time(paper.submitted_at)
    return {"work": work, "evidence": {}}


def blank(pair: Pair, protocol: Protocol, by: str) -> Verdict:
    """An undecided verdict on the pair as it is now, with what is known of citations."""
    work, standing = pair.work, pair.verdict
    verdict = Verdict(
        pair=pair,
        protocol=protocol,
        by=by,
        same_topic=pair.grade != "unrelated",
        content=bare_content(pair) | {"evidence": dict(pair.evidence)},
    )
    verdict.date_at(1, work.date, pair.paper is None or pair.paper.version == 1)
    if standing:
        verdict.cites, verdict.own_work = standing.cites, standing.own_work
        for name in ("citation", "shared_author"):
            if name in standing.content.get("evidence", {}):
                verdict.content["evidence"][name] = standing.content["evidence"][name]
    return verdict


def amendable(verdict: Verdict) -> Verdict:
    """An unsaved copy."""
    columns = (*LOGGED_COLUMNS, "pair", "protocol", "reviewer", "paper_date")
    values = {name: getattr(verdict, name) for name in columns}
    return Verdict(content=copy.deepcopy(verdict.content), **values)


def facts_of(verdict: Verdict) -> dict[str, Any]:
    paper = verdict.pair.paper
    return {
        **{name: getattr(verdict, name) for name in LOGGED_COLUMNS},
        "basis": verdict.basis,
        "paper": paper.arxiv_id if paper else None,
        "paper_date": format_time(verdict.paper_date),
        "protocol": verdict.protocol.public_id,
    }


def columns_from(facts: Mapping[str, Any]) -> dict[str, Any]:
    columns = {name: facts[name] for name in LOGGED_COLUMNS}
    return {**columns, "paper_date": datetime.fromisoformat(facts["paper_date"])}


def record(verdict: Verdict) -> None:
    """It supersedes `verdict.pair.verdict`, which must still be the one that stands."""
    pair, earlier = verdict.pair, verdict.pair.verdict
    with appending() as log:
        standing = Pair.objects.filter(pk=pair.pk, verdict=earlier)
        if not still_readable([pair.dream_id]) or not standing.exists():
            raise Overtaken("This pair has changed in the meantime, so the answer was not kept.")
        logged_before = earlier.entry if earlier else None
        verdict.supersedes, verdict.made_at = earlier, log.received
        if verdict.same_idea or verdict.contradicts or verdict.cites or logged_before:
            verdict.entry_id = log.add(
                "verdict",
                verdict.content,
                registrant=verdict.reviewer.registrant_id if verdict.reviewer else None,
                refers_to=pair.dream.public_id,
                facts={
                    **facts_of(verdict),
                    "supersedes": logged_before.public_id if logged_before else None,
                },
            ).seq
        verdict.save()
        standing.update(verdict=verdict)
    pair.verdict = verdict
