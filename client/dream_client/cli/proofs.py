"""`dream verify` and `dream audit`."""

from argparse import Namespace
from typing import Any

from dream_client.audit import Audit
from dream_client.cli.terminal import counted, note_network, one_line, say, say_json, warn
from dream_client.client import Client
from dream_client.errors import ClientError
from dream_client.notes import to_base64
from dream_client.settings import UsageError

EXIT_CODES = {"valid": 0, "invalid": 1, "pending": 2, "unchecked": 3}
_MOST_FAULTS_SHOWN = 20


def verify(client: Client, options: Namespace) -> int:
    try:
        result = client.verify(
            options.target, file=options.file, headers=options.headers, key=options.key
        )
    except UsageError:
        raise
    except (ClientError, OSError) as error:
        return _unchecked(error, options)
    if options.json:
        say_json(result.to_json())
    else:
        for step in result.steps:
            say(f"  {step.name:<8}{step.status:<10}{one_line(step.detail, 2000)}")
        note_network(result.network)
        say(f"{result.status}: {one_line(result.reason, 2000)}")
    return EXIT_CODES[result.status]


def _unchecked(error: Exception, options: Namespace) -> int:
    """Exit 1 would say that the proof or the log is at fault."""
    warn(f"dream: {error}")
    if options.json:
        say_json({"status": "unchecked", "reason": str(error)})
    return EXIT_CODES["unchecked"]


def audit(client: Client, options: Namespace) -> int:
    try:
        found = client.audit(
            options.source, headers=options.headers, key=options.key, forget=options.forget
        )
    except UsageError:
        raise
    except (ClientError, OSError) as error:
        return _unchecked(error, options)
    if options.json:
        say_json(_audit_json(found))
    else:
        _show_audit(found)
    return 1 if found.faults else 0


def _audit_json(found: Audit) -> dict[str, Any]:
    return {
        "status": "invalid" if found.faults else "valid",
        "faults": found.faults,
        "notices": found.notices,
        "network": found.network,
        "origin": found.head and found.head.origin,
        "size": found.head and found.head.size,
        "root": found.head and to_base64(found.head.root),
        "keys": found.sighting.keys,
        "entries": len(found.sighting),
        "kinds": dict(found.kinds),
        "checkpoints": found.checkpoints,
        "anchors": {status: found.anchors[status] for status in EXIT_CODES},
        "anchored_entries": found.anchored_entries,
        "unrevealed": found.unrevealed,
        "redacted": found.redacted,
    }


def _show_audit(found: Audit) -> None:
    for fault in found.faults[:_MOST_FAULTS_SHOWN]:
        say(f"FAULT: {one_line(fault, 2000)}")
    if found.head:
        kinds = ", ".join(f"{count:,} {one_line(kind)}" for kind, count in found.kinds.items())
        say(f"Log:      {found.head.origin}, {counted(found.checkpoints, 'checkpoint')}")
        say(f"Entries:  {len(found.sighting):,} ({kinds or 'none'})")
        say(f"Bodies:   {found.unrevealed:,} still sealed, {found.redacted:,} redacted")
        anchors = found.anchors
        say(
            f"Anchors:  {anchors['valid']:,} valid, {anchors['pending']:,} pending, "
            f"{anchors['unchecked']:,} could not be checked, {anchors['invalid']:,} invalid; "
            f"the valid ones date {found.anchored_entries:,} of the entries"
        )
    for notice in found.notices:
        say(f"Notice:   {one_line(notice, 2000)}")
    note_network(found.network)
    say(f"invalid: {counted(len(found.faults), 'fault')}" if found.faults else "valid: no fault")
