"""`dream status`, `reveal`, `withdraw` and `rate`."""

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from dream_client.cli.review import ask, show_fields
from dream_client.cli.terminal import counted, note_network, one_line, say, say_json, warn
from dream_client.client import Client
from dream_client.overview import OwnDream
from dream_client.privacy import Risk
from dream_client.replies import DreamReply


def status(client: Client, options: Namespace) -> int:
    found = client.status()
    if options.json:
        say_json(found.model_dump(mode="json"))
    else:
        for dream in found.dreams:
            _show_dream(dream)
        hits = counted(sum(len(dream.hits) for dream in found.dreams), "hit")
        summary = f"{counted(len(found.dreams), 'dream')} at {found.registry}"
        say(f"{summary}, {hits}." if found.reachable else f"{summary}, as far as is known here.")
        if found.pending_runs:
            say(f"{counted(found.pending_runs, 'run')} kept on disk; the next push will try again.")
        note_network(found.network)
    for problem in found.problems:
        warn(f"dream: {problem}")
    return 1 if found.problems else 0


def _show_dream(dream: OwnDream) -> None:
    proof = f"existed by {dream.proven_time}" if dream.proven_time else dream.proof
    claim = dream.timestamp.status if dream.timestamp else None
    if not dream.proven_time and claim == "anchored":
        proof = f"{proof} here, though the registry says anchored"
    elif dream.proof == "pending" and claim == "logged":
        proof = "logged, not stamped yet"
    marks = "".join(f"({m}) " for m in ("sealed", "withdrawn", "redacted") if getattr(dream, m))
    say(f"{dream.id}  {proof or 'no receipt yet':<31}  {marks}{one_line(dream.title)}")
    for hit in dream.hits:
        standing = f"{hit.outcome}, {hit.basis}{', provisional' if hit.provisional else ''}"
        lead = counted(hit.lead_days, "day")
        say("  hit: " + one_line(f"{hit.paper} ({standing}), {lead} later: {hit.paper_title}", 200))


def reveal(client: Client, options: Namespace) -> int:
    stream = sys.stderr if options.json else sys.stdout

    def confirm(content: Mapping[str, Any], risks: Sequence[Risk]) -> bool:
        show_fields(content, stream)
        if not options.yes and sys.stdin and sys.stdin.isatty():
            return ask("Publish this for good? [y/N]", stream) in ("y", "yes")
        if risks and not options.despite_warnings:
            warn("Held back. If the warning is mistaken, add --despite-warnings.")
            return False
        return True

    return _done(client.reveal(options.id, confirm=confirm), "is public", options)


def withdraw(client: Client, options: Namespace) -> int:
    return _done(client.withdraw(options.id, options.reason), "is marked as withdrawn", options)


def rate(client: Client, options: Namespace) -> int:
    useful = options.useful == "yes"
    dream = client.rate(options.id, useful, known=options.known, reason=options.reason)
    return _done(dream, f"is rated {'useful' if useful else 'not useful'}", options)


def _done(dream: DreamReply, outcome: str, options: Namespace) -> int:
    if options.json:
        say_json(dream.model_dump(mode="json"))
    else:
        say(f"{dream.id} {outcome}.")
    return 0
