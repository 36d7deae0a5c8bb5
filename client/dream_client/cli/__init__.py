"""The `dream` command."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from dream_client.cli import proofs
from dream_client.cli.terminal import warn
from dream_client.client import Client
from dream_client.errors import ClientError
from dream_client.settings import UsageError

# argparse's own 2 would read as "pending".
EXIT_USAGE = 64


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        raise UsageError(message)


def _parser() -> ArgumentParser:
    parser = _Parser(
        prog="dream",
        description="Export dreams to a Dream Registry and verify their timestamps.",
        epilog="Settings: DREAM_REGISTRY_URL, DREAM_TOKEN, DREAM_HOME, BITCOIN_HEADERS_URL, "
        "BITCOIN_NETWORK.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(run: Callable[[Client, Any], int], summary: str, exits: str = "") -> ArgumentParser:
        # A shortened option could publish by accident, or change its meaning under cron.
        sub = commands.add_parser(
            run.__name__, help=summary, description=summary, epilog=exits, allow_abbrev=False
        )
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
        sub.set_defaults(run=run)
        return sub

    verify = command(
        proofs.verify,
        "check a dream's date",
        "Exits 0 if valid, 1 if invalid, 2 if pending, 3 if unchecked, 64 on wrong usage.",
    )
    verify.add_argument("target", metavar="ID|RECEIPT|X.ots")
    verify.add_argument("--file", type=Path, metavar="X", help="the file that the proof dates")

    audit = command(
        proofs.audit,
        "replay a whole log",
        "Exits 1 on a fault, 3 if the log cannot be cloned or opened.",
    )
    audit.add_argument("source", metavar="URL|DIR")
    audit.add_argument("--forget", action="store_true", help="disregard what earlier audits saw")
    for sub in (verify, audit):
        sub.add_argument(
            "--headers", type=Path, metavar="FILE", help="JSON from block heights to header hex"
        )
        sub.add_argument("--key", metavar="VKEY", help="insist on this key, as /log/key gives it")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    try:
        options = _parser().parse_args(argv)
        return int(options.run(Client(notify=warn), options))
    except BrokenPipeError:
        return 1
    except (ClientError, OSError) as error:
        warn(f"dream: {error}")
        return EXIT_USAGE if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        warn("\ndream: interrupted")
        return 130
