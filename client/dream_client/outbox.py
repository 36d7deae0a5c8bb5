"""Turn what the owner chose into requests, and put them on disk before any is sent."""

import hmac
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dream_client.content import MAX_REQUEST_BYTES, MAX_RUN_DREAMS
from dream_client.errors import ClientError
from dream_client.files import write_private
from dream_client.importers import Night
from dream_client.ledger import Item, Ledger, Request
from dream_client.offer import (
    Offer,
    find_new,
    has_figures,
    names_of,
    public_part,
    rating_of,
    without_figures,
)
from dream_client.record import sha256
from dream_client.remote import encode
from dream_client.seals import Seals

# Far more than a run's details and its brackets can take.
_DETAILS_BYTES = 4096
_NIGHTS = TypeAdapter(list[Night])


@dataclass
class Plan:
    items: list[Item] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    bodies: list[tuple[bytes, list[str]]] = field(default_factory=list)


def payload_of(details: dict[str, Any], items: Sequence[Item]) -> dict[str, Any]:
    return {"dreams": [item.payload for item in items], **details}


def plain_request(details: dict[str, Any], items: Sequence[Item]) -> Request:
    """One without counts or cost. Its key is its hash, so it never meets another payload."""
    labels = {name: value for name, value in details.items() if name not in ("counts", "cost")}
    key = f"dreams-{sha256(encode(payload_of(labels, items))).hex()}"
    return Request(key, [item.name for item in items], labels)


def make_plan(offer: Offer, ledger: Ledger, seals: Seals) -> Plan:
    """Writes nothing."""
    plan = Plan()
    # Asked again, since another run may have sent some of it while the owner was reading.
    fresh = find_new(offer.nights, ledger, seals)
    for dream in (*offer.rated, *fresh.rated):
        if item := ledger.find(names_of(dream)):
            item.rating, item.rating_sent = rating_of(dream), False
            plan.items.append(item)
    for night in fresh.nights:
        items, labels = [], without_figures(night.details).filled()
        for dream in night.dreams:
            names, content, payload = names_of(dream), dream.content.filled(), public_part(dream)
            if dream.seal:
                body, seal = seals.seal(content, names)
                plan.bodies.append((body, names))
                payload = {"sealed": seal, **payload}
            alias = names[1] if dream.key else None
            items.append(Item(names[0], alias, content, payload, labels, rating=rating_of(dream)))
        requests = [plain_request(labels, part) for part in _split(items)]
        if has_figures(night.details):
            key = _night_key(night, seals)
            requests[0] = Request(key, requests[0].names, night.details.filled(), night.key)
        plan.items += items
        plan.requests += requests
    return plan


def _night_key(night: Night, seals: Seals) -> str:
    """The same on every machine, so the registry knows a night's counts after this home is lost.

    Not so with a sealed dream: a night's key can come from its texts, and would confirm a guess.
    """
    secret = seals.secret if any(dream.seal for dream in night.dreams) else b"night"
    return f"night-{hmac.new(secret, night.key.encode(), 'sha256').hexdigest()}"


def _split(items: Sequence[Item]) -> Iterator[list[Item]]:
    part: list[Item] = []
    size = _DETAILS_BYTES
    for item in items:
        length = len(encode(item.payload)) + 1
        if len(part) == MAX_RUN_DREAMS or size + length > MAX_REQUEST_BYTES:
            yield part
            part, size = [], _DETAILS_BYTES
        part.append(item)
        size += length
    yield part


def record(plan: Plan, ledger: Ledger) -> None:
    with ledger.change():
        for item in plan.items:
            ledger.save(item)
        for request in plan.requests:
            ledger.queue(request)


def enqueue(offer: Offer, ledger: Ledger, seals: Seals) -> None:
    record(_plan_and_keep_bodies(offer, ledger, seals), ledger)


def _plan_and_keep_bodies(offer: Offer, ledger: Ledger, seals: Seals) -> Plan:
    seals.keep_secret()
    plan = make_plan(offer, ledger, seals)
    for body, names in plan.bodies:
        seals.keep(body, names)
    return plan


def park(offer: Offer, folder: Path, empty: Ledger, seals: Seals) -> None:
    """For a token whose account is not known yet: the daemon may overwrite its files tonight."""
    _plan_and_keep_bodies(offer, empty, seals)
    data = _NIGHTS.dump_json(offer.nights)
    write_private(folder / f"{sha256(data).hex()[:16]}.parked", data)


def parked(folder: Path) -> Iterator[tuple[Path, Offer]]:
    for path in sorted(folder.glob("*.parked"), key=lambda path: path.stat().st_mtime):
        try:
            yield path, Offer(_NIGHTS.validate_json(path.read_bytes()))
        except ValidationError:
            raise ClientError(f"{path} is damaged; delete it and push its source again") from None


def what_is_owed(ledger: Ledger, *, verdicts: bool) -> dict[str, Any]:
    """A rating names its dream by id, or by its place in `runs` if it has none yet."""
    runs = []
    places: dict[str, dict[str, Any]] = {}
    for number, request in enumerate(ledger.requests()):
        runs.append(payload_of(request.details, ledger.members(request)))
        places |= {name: {"run": number, "dream": at} for at, name in enumerate(request.names)}
    ratings = [
        {**places.get(item.name, {"id": item.id}), **(item.rating or {})}
        for item in ledger.unrated()
    ]
    return {"runs": runs, "ratings": ratings} if verdicts or ratings else {"runs": runs}
