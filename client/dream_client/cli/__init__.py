"""The `dream` command."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from dream_client.cli import dreams, proofs, pushing
from dream_client.cli.terminal import warn
from dream_client.client import RECEIPT_WAIT_SECONDS, Client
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

    push = command(
        pushing.push,
        "show the new dreams in a file or folder, ask, and register them",
        "Exits 1 if something could not be sent; the next push tries again.",
    )
    push.add_argument("path", type=Path, metavar="PATH")
    for flag, effect in (
        (("--yes", "-y"), "ask nothing; hold back dreams that you declined or that have a warning"),
        (("--seal",), "send only each dream's hash and labels"),
        (("--verdicts",), "also send daydreamd's KEEP and KNOWN ticks"),
        (("--drop-pending",), "first forget the runs that earlier pushes could not deliver"),
        (("--dry-run",), "only show what would be sent; needs no server"),
    ):
        push.add_argument(*flag, action="store_true", help=effect)
    push.add_argument("--generator", metavar="X", help="the generator of dreams that name none")
    push.add_argument(
        "--wait",
        type=int,
        default=RECEIPT_WAIT_SECONDS,
        metavar="SECONDS",
        help="how long to wait for receipts (default: %(default)g)",
    )

    command(dreams.status, "list your dreams with their proofs and hits")

    reveal = command(dreams.reveal, "publish the text of a sealed dream")
    reveal.add_argument("--yes", "-y", action="store_true", help="do not ask")
    reveal.add_argument(
        "--despite-warnings", action="store_true", help="reveal it even with a privacy warning"
    )

    withdraw = command(dreams.withdraw, "mark a dream as withdrawn; it stays public and counted")
    withdraw.add_argument("--reason", required=True, help="public, like the dream")

    rate = command(dreams.rate, "say whether a dream of yours is useful")
    for sub in (reveal, withdraw, rate):
        sub.add_argument("id", metavar="ID")
    rate.add_argument("useful", choices=["yes", "no"])
    rate.add_argument("--reason", default="", help="public; a no needs this or --known")
    rate.add_argument("--known", action="store_const", const=True, help="you knew the idea already")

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
