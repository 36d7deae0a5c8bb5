import time
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError

from common.commands import ReportingCommand
from common.locks import Busy, job_lock
from common.progress import progress_bar
from matching.indexing import indexed_through
from matching.jobs import match
from matching.matcher import Matcher, local_matcher
from matching.models import Pair
from matching.standing import hits
from papers.models import Paper


def _is_running() -> bool:
    try:
        with job_lock("match", wait=False):
            return False
    except Busy:
        return True


def _watch() -> None:
    """Beside `serve` the worker usually got there first, and may have an hour's work."""
    matcher = Matcher(local_matcher())
    with progress_bar("Waiting for the running match", None, " s", show=True) as bar:
        while _is_running():
            papers = Paper.objects.filter(change__gt=indexed_through(matcher)).count()
            pairs = Pair.objects.filter(protocol=None).count()
            bar.set_postfix_str(
                f"{papers:,} papers to embed, {pairs:,} pairs to assess", refresh=False
            )
            bar.update()
            time.sleep(1)


class Command(ReportingCommand):
    help = "Match new papers against all dreams, and new dreams against all papers."

    def handle(self, *args: Any, **options: Any) -> None:
        show = options["verbosity"] > 0
        if show and _is_running():
            _watch()
        done = match(show=show)
        figures = {**asdict(done), "hits": len(hits())}
        text = (
            "Read {papers:,} papers and {dreams:,} dreams, assessed {pairs:,} pairs and recorded "
            "{verdicts:,} verdicts; the judge decided {judged:,} candidates. Hits in all: {hits:,}."
        )
        self.report(options, figures, text.format(**figures))
        if done.set_aside:
            raise CommandError(f"{done.set_aside:,} pairs were set aside after the errors above")
