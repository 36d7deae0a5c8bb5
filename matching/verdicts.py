"""Record a verdict: in the log, unless it says no more than "loosely related"."""

import copy
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from common.errors import RegistryError
from dream_client.record import format_time
from matching.engine.texts import Article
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


def article_to_judge(pair: Pair) -> Article:
    """The abstract that was found to state the idea, even if a revision has replaced it."""
    return pair.verdict.article if pair.verdict and pair.verdict.same_idea else pair.work.article


def blank(pair: Pair, protocol: Protocol, by: str) -> Verdict:
    """An undecided verdict on `article_to_judge`, with what is known of citations and authors."""
    verdict = Verdict(pair=pair, protocol=protocol, by=by, same_topic=pair.grade != "unrelated")
    verdict.date_at(1, pair.work.date, pair.paper is None or pair.paper.version == 1)
    verdict.content = {}
    if standing := pair.verdict:
        verdict.cites, verdict.own_work = standing.cites, standing.own_work
        evidence = dict(standing.content["evidence"])
        evidence.pop("quote", None)
        verdict.content = {"work": standing.content["work"], "evidence": evidence}
    if article_to_judge(pair) == pair.work.article:
        use_latest_text(verdict)
    return verdict


def use_latest_text(verdict: Verdict) -> None:
    """Of the evidence, only what holds for the whole paper is kept."""
    held = verdict.content.get("evidence", {})
    kept = {name: held[name] for name in ("citation", "shared_author") if name in held}
    verdict.content |= bare_content(verdict.pair) | {"evidence": verdict.pair.evidence | kept}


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
        if verdict.claims_something or logged_before:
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
