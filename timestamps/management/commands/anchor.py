from dataclasses import asdict
from typing import Any

from django.conf import settings

from common.commands import ReportingCommand
from timestamps.anchoring import anchor
from timestamps.keys import may_publish
from timestamps.mirror import push_mirror
from timestamps.publishing import write_git


class Command(ReportingCommand):
    help = "Stamp the latest root at the calendars, and upgrade the proofs that are pending."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            done = anchor()
        finally:
            # Proofs that were collected are published even if no new stamp could be had.
            if may_publish():
                write_git()
        for problem in done.problems:
            self.stderr.write(problem)
        text = (
            f"Checkpoints stamped: {done.stamped}. Newly anchored: {done.anchored}. "
            f"Waiting for a block: {done.pending}."
        )
        if settings.REGISTRY_DEMO:
            text = "The demo stamps nothing."
        elif settings.BITCOIN_NETWORK == "regtest":
            text += " These are regtest blocks, which prove nothing."
        self.report(options, {**asdict(done), "network": settings.BITCOIN_NETWORK}, text)
        if may_publish():
            push_mirror()
