"""Make a registry's decoys again from a clone of its log, and compare them with those it lists."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from common.errors import RegistryError
from common.progress import progress_bar
from dream_client import layout
from dream_client.audit import records
from dream_client.clone import Clone
from dream_client.content import TEXT_FIELDS, DreamContent
from dream_client.merkle import Frontier
from dream_client.record import Malformed, body_content, canonical, sha256
from matching.controls import drawing
from matching.controls.drawing import Donors, Ticket
from matching.controls.recipe import Decoy, Source
from matching.engine.local import LocalMatcher
from matching.engine.texts import Idea

_DREAMS_A_STEP = 256


@dataclass
class Log:
    """Its public dreams that are not controls, by sequence number."""

    ideas: dict[int, tuple[str, Idea]] = field(default_factory=dict)
    places: dict[int, int] = field(default_factory=dict)
    tickets: list[Ticket] = field(default_factory=list)
    protocol: dict[str, Any] | None = None
    # The first dream whose text has been removed. It may have been a donor or a neighbour.
    first_redacted: float = math.inf


@dataclass(frozen=True)
class Comparison:
    same: int
    # Each is a list of dreams' ids.
    different: list[str]
    missing: list[str]
    unchecked: list[str]


def read_log(clone: Clone) -> Log:
    """The roots are computed from the entries. `dream audit` checks the signatures on them."""
    sizes = {layout.number_in(path) for path, _ in clone.files(clone.main, "checkpoints")}
    log, tree = Log(), Frontier()
    numbers: dict[str, tuple[int, int]] = {}
    waiting: list[str] = []
    for record, body in records(clone):
        if body is not None and sha256(body) != record.body_sha256:
            raise Malformed(f"the body of entry {record.seq} has another hash than its entry")
        named = record.id if record.kind == "dream" else record.refers_to or ""
        if record.kind == "dream":
            numbers[named] = record.seq, len(numbers) + 1
            if body and not record.facts.get("control"):
                log.ideas[record.seq] = named, _idea(body)
        elif record.kind == "protocol" and record.facts.get("role") == "decoys" and body:
            log.protocol = body_content(body)
        elif record.kind == "redaction" and named in numbers:
            log.first_redacted = min(numbers[named][0], log.first_redacted)
        published = record.kind == "reveal" or (record.kind == "dream" and not record.sealed)
        if published and named in numbers and numbers[named][0] in log.ideas:
            log.places[numbers[named][0]] = record.seq
            waiting.append(named)
        tree.append(record.leaf)
        if waiting and tree.size in sizes:
            root = tree.root()
            log.tickets += [
                Ticket(numbers[id][0], id, numbers[id][1], tree.size, root) for id in waiting
            ]
            waiting = []
    return log


def _idea(body: bytes) -> Idea:
    try:
        # As the registry reads it: a revealed body may have space around its texts.
        content = DreamContent.model_validate(body_content(body)).filled()
    except ValueError:
        content = body_content(body)
    return Idea(**{name: str(content.get(name) or "") for name in TEXT_FIELDS})


def remake(log: Log, local: LocalMatcher, model: str, *, show: bool) -> list[dict[str, Any]]:
    """Each decoy as `GET decoys` lists it, and its texts."""
    _check_protocol(log, model)
    seqs = sorted(log.places)
    sources: dict[int, Source] = {}
    with progress_bar("Embedding dreams", len(seqs), " dreams", show=show) as bar:
        for start in range(0, len(seqs), _DREAMS_A_STEP):
            step = seqs[start : start + _DREAMS_A_STEP]
            vectors = local.idea_vectors([log.ideas[seq][1] for seq in step])
            sources |= {
                seq: Source(*log.ideas[seq], vector)
                for seq, vector in zip(step, vectors, strict=True)
            }
            bar.update(len(step))
    if not sources:
        return []
    places = np.array([log.places[seq] for seq in seqs])
    donors = Donors(np.array(seqs), places, np.stack([sources[seq].vector for seq in seqs]))
    tickets = sorted((ticket for ticket in log.tickets if ticket.sampled), key=lambda t: t.seq)
    made: dict[int, Decoy] = {}
    for start in range(0, len(tickets), _DREAMS_A_STEP):
        some = tickets[start : start + _DREAMS_A_STEP]
        made |= drawing.draw_decoys(
            some, [donors], lambda seqs: {seq: sources[seq] for seq in seqs}
        )
    return [
        {
            "dream": t.id,
            "checkpoint": t.size,
            "donors": [id or None for id in made[t.seq].donors],
            **asdict(made[t.seq].idea),
        }
        for t in tickets
        if t.seq in made
    ]


def _check_protocol(log: Log, model: str) -> None:
    if log.protocol is None:
        raise RegistryError("the log holds no protocol for decoys yet: run match, then checkpoint")
    ours = {"role": "decoys", **drawing.describe(model)}
    if other := [
        name for name in ours if canonical(ours[name]) != canonical(log.protocol.get(name))
    ]:
        raise RegistryError(
            f"the log's protocol for decoys has another {other[0]} than this installation: "
            f"{log.protocol.get(other[0])!r}. Use the registry's release and EMBEDDING_MODEL."
        )


def compare(
    log: Log, remade: Iterable[Mapping[str, Any]], listed: Iterable[Mapping[str, Any]]
) -> Comparison:
    """A difference that a redaction can explain is unchecked, not wrong."""
    ours, theirs = (
        {one["dream"]: (one["checkpoint"], one["donors"]) for one in decoys}
        for decoys in (remade, listed)
    )
    sizes = {ticket.id: ticket.size for ticket in log.tickets}
    different: list[str] = []
    missing: list[str] = []
    unchecked: list[str] = []
    odd = [id for id in ours | theirs if ours.get(id) != theirs.get(id)]
    for id in odd:
        if log.first_redacted < sizes.get(id, math.inf):
            unchecked.append(id)
        else:
            (different if id in theirs else missing).append(id)
    return Comparison(len(ours | theirs) - len(odd), different, missing, unchecked)
