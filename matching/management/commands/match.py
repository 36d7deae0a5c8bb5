from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError

from common.commands import ReportingCommand
from common.locks import Busy, job_lock
from matching.jobs import match
from matching.standing import hits


class Command(ReportingCommand):
    help = "Match new papers against all dreams, and new dreams against all papers."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with job_lock("match", wait=False):
                pass
        except Busy:
            self.stderr.write("Waiting for the match that is running already...", str)
        done = match(show=options["verbosity"] > 0)
        figures = {**asdict(done), "hits": len(hits())}
        text = (
            "Read {papers:,} papers and {dreams:,} dreams, assessed {pairs:,} pairs and recorded "
            "{verdicts:,} verdicts; the judge decided {judged:,} candidates. Hits in all: {hits:,}."
        )
        self.report(options, figures, text.format(**figures))
        if done.set_aside:
            raise CommandError(f"{done.set_aside:,} pairs were set aside after the errors above")
