"""Show the owner exactly what will be public, and ask."""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TextIO

from dream_client.cli.terminal import counted, one_line, say
from dream_client.content import TEXT_FIELDS
from dream_client.errors import ClientError
from dream_client.importers import Draft, Night
from dream_client.offer import (
    Offer,
    describe_risks,
    has_figures,
    heading,
    numbered_nights,
    public_part,
    rating_of,
)
from dream_client.privacy import find_risks


def show_fields(fields: Mapping[str, Any], stream: TextIO) -> None:
    """With their privacy warnings. Further lines are indented, so that none passes for ours."""
    for name in dict.fromkeys(name for name in (*TEXT_FIELDS, *fields) if name in fields):
        value = fields[name]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        say(f"  {name}: " + text.replace("\r\n", "\n").replace("\n", "\n      "), stream)
    for risk in find_risks(fields):
        say(f"  WARNING: {describe_risks([risk])}", stream)


def _show_pending(offer: Offer, stream: TextIO) -> None:
    for run in offer.pending:
        say(f"Waiting from an earlier push: {counted(len(run['dreams']), 'dream')}", stream)
        show_fields({name: value for name, value in run.items() if name != "dreams"}, stream)
        for dream in run["dreams"]:
            say(f"\nWaiting dream, {'sealed' if 'sealed' in dream else 'in the open'}", stream)
            show_fields({name: value for name, value in dream.items() if name != "sealed"}, stream)
        say("", stream)


def show_offer(offer: Offer, stream: TextIO) -> None:
    _show_pending(offer, stream)
    for run, (night, numbered) in enumerate(numbered_nights(offer), 1):
        say(f"Run {run}: {counted(len(numbered), 'new dream')}", stream)
        show_fields(night.details.filled(), stream)
        for number, dream in numbered:
            sealed = f', "{_name(dream)}", is sealed. Only its hash is sent, and any labels below.'
            say(f"\nDream {number}{sealed if dream.seal else ''}", stream)
            if dream.declined:
                say("  You declined or cut this dream before.", stream)
            rating = rating_of(dream)
            show_fields(public_part(dream) | ({"rating": rating} if rating else {}), stream)
        say("", stream)
    for dream in offer.rated:
        say(f'Rating of "{_name(dream)}": {json.dumps(rating_of(dream))}', stream)


def _name(dream: Draft) -> str:
    return one_line(heading(dream.content.filled()))


class Questions:
    """A review that asks about each dream. Nothing is sent before the last answer."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._for_the_rest: bool | None = None

    def __call__(self, offer: Offer) -> Offer:
        show_offer(offer, self._stream)
        if offer.nights or offer.rated or offer.pending:
            say("What is sent is public, and cannot be taken back.", self._stream)
        chosen = replace(offer, nights=[], rated=[])
        for run, (night, numbered) in enumerate(numbered_nights(offer), 1):
            dreams: list[Draft] = []
            for number, dream in numbered:
                (dreams if self._takes(number, dream) else offer.declined).append(dream)
            question = f"Send the counts of run {run}, with no dream?"
            if dreams or (has_figures(night.details) and self._agrees(question)):
                chosen.nights.append(Night(night.key, dreams, night.details))
        if offer.rated and self._agrees(f"Send {counted(len(offer.rated), 'rating')}?"):
            chosen.rated = offer.rated
        waiting = counted(len(offer.pending), "waiting run")
        if offer.pending and not self._agrees(f"Send {waiting} too?"):
            raise ClientError(
                f"nothing was sent. The next push with --yes sends the {waiting}, "
                "unless you push with --drop-pending first"
            )
        return chosen

    def _takes(self, number: int, dream: Draft) -> bool:
        warning = ", which has a WARNING" if find_risks(public_part(dream)) else ""
        return self._agrees(f'Send dream {number}, "{_name(dream)}"{warning}?')

    def _agrees(self, question: str) -> bool:
        while self._for_the_rest is None:
            answer = ask(f"{question} [y]es, [n]o, [a]ll, none, [q]uit:", self._stream)
            if answer in ("y", "yes", "n", "no"):
                return answer.startswith("y")
            if answer in ("a", "all", "none"):
                self._for_the_rest = answer != "none"
            elif answer in ("q", "quit"):
                raise ClientError("nothing was sent")
        return self._for_the_rest


def ask(question: str, stream: TextIO) -> str:
    say(question, stream, end=" ")
    line = sys.stdin.readline() if sys.stdin else ""
    if not line or not sys.stdin.isatty():
        say("", stream)
    if not line:
        raise ClientError("the answers ran out, so nothing was sent. To ask nothing, use --yes")
    # PowerShell puts a byte-order mark before what it pipes.
    return line.strip().lstrip("\ufeff").lower()
