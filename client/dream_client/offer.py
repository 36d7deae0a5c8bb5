"""What of an export is new, for its owner to take or leave."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from dream_client.content import LABEL_FIELDS, DreamContent, Labels, RunDetails, explain
from dream_client.importers import Draft, Export, Night, read_path
from dream_client.importers.export import make_key, uncounted_night
from dream_client.ledger import Ledger
from dream_client.privacy import Risk, before_risks, find_risks
from dream_client.record import repeat_key
from dream_client.seals import Seals
from dream_client.settings import UsageError

Source = Path | str | Sequence[DreamContent]


@dataclass
class Offer:
    """`nights` hold only unsent dreams, and counts and cost only if those are unsent."""

    nights: list[Night] = field(default_factory=list)
    # Dreams sent before, whose ticks are new.
    rated: list[Draft] = field(default_factory=list)
    sent_before: int = 0
    # For the owner: what a review left out, and why.
    held_back: list[str] = field(default_factory=list)
    declined_before: int = 0
    # The requests of earlier pushes that still wait. They go too, unless the review raises.
    pending: list[dict[str, Any]] = field(default_factory=list)
    # A review adds the dreams that the owner says no to. They are remembered even if it raises.
    declined: list[Draft] = field(default_factory=list)

    @property
    def dreams(self) -> list[Draft]:
        return [dream for night in self.nights for dream in night.dreams]


# Returns the part that may be sent.
Review = Callable[[Offer], Offer]


def name_of(content: Mapping[str, Any]) -> str:
    """Equal exactly where the registry sees a repeat. It never leaves the machine."""
    return repeat_key(b"local", content)


def names_of(dream: Draft) -> list[str]:
    name = name_of(dream.content.filled())
    return [name, make_key(dream.key)] if dream.key else [name]


def rating_of(dream: Draft) -> dict[str, bool] | None:
    if dream.keep is None and dream.known is None:
        return None
    return {"useful": bool(dream.keep), "known": bool(dream.known)}


def has_figures(details: RunDetails) -> bool:
    return not details.filled().keys().isdisjoint({"counts", "cost"})


def without_figures(details: RunDetails) -> RunDetails:
    return details.model_copy(update={"counts": None, "cost": None})


def public_part(dream: Draft) -> dict[str, Any]:
    content = dream.content.filled()
    return {k: v for k, v in content.items() if k in LABEL_FIELDS} if dream.seal else content


def read_source(source: Source, *, seal: bool, verdicts: bool, generator: str | None) -> Export:
    try:
        generator = Labels(generator=generator).generator
    except ValidationError as error:
        raise UsageError(explain(error)) from None
    if isinstance(source, str | os.PathLike):
        export = read_path(Path(source).expanduser())
    else:
        export = Export("python", [uncounted_night("python", [*map(Draft, source)])])
    for night in export.nights:
        for dream in night.dreams:
            dream.seal |= seal
            if not verdicts:
                dream.keep = dream.known = None
            if generator and not dream.content.generator and not night.details.generator:
                dream.content = dream.content.model_copy(update={"generator": generator})
    return export


def find_new(nights: Sequence[Night], ledger: Ledger, seals: Seals) -> Offer:
    offer, seen = Offer(), set[str]()
    for night in nights:
        new = []
        for dream in night.dreams:
            names = names_of(dream)
            if item := ledger.find(names):
                offer.sent_before += 1
                if rating_of(dream) not in (None, item.rating):
                    offer.rated.append(dream)
            elif seen.isdisjoint(names):
                seen.update(names)
                new.append(replace(dream, seal=dream.seal or seals.was_sealed(names)))
        counted = ledger.is_counted(night.key)
        details = without_figures(night.details) if counted else night.details
        if new or has_figures(details):
            offer.nights.append(Night(night.key, new, details))
    return offer


def hold_back_risky(offer: Offer) -> Offer:
    """A review for when nobody is watching: what was declined or has a warning stays here."""
    chosen = replace(offer, nights=[], held_back=[*offer.held_back])
    for night, numbered in numbered_nights(offer):
        details, dreams = night.details, []
        if risks := find_risks(details.filled()):
            run = f"the details of the run of {details.claimed_date or 'no date'}"
            chosen.held_back.append(f"{run}: {describe_risks(risks)}")
            details = RunDetails()
        for number, dream in numbered:
            if dream.declined:
                chosen.declined_before += 1
            elif risks := find_risks(public_part(dream)):
                name = f'dream {number}, "{heading(dream.content.filled())}"'
                chosen.held_back.append(f"{name}: {describe_risks(risks)}")
            else:
                dreams.append(dream)
        if dreams or has_figures(details):
            chosen.nights.append(Night(night.key, dreams, details))
    return chosen


def numbered_nights(offer: Offer) -> Iterator[tuple[Night, list[tuple[int, Draft]]]]:
    first = 1
    for night in offer.nights:
        yield night, list(enumerate(night.dreams, first))
        first += len(night.dreams)


def heading(content: Mapping[str, Any]) -> str:
    """Names a dream in a report that cron may mail, so it stops short of any secret."""
    text = content.get("title") or content.get("connection") or ""
    start = " ".join(before_risks(text).split())[:60]
    return start if start == text else f"{start}..."


def describe_risks(risks: Sequence[Risk]) -> str:
    return "; ".join(f"possible {risk.kind} in {risk.field} ({risk.hint})" for risk in risks)
