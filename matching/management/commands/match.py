from collections import Counter
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError

from common.commands import ReportingCommand
from matching.controls.jobs import match_controls
from matching.jobs import Matched, match
from matching.judge.asking import configured_judge
from matching.standing import hits


def _match_all(show: bool) -> tuple[Matched, Counter[str]]:
    done = match(show=show)
    controls = Counter(asdict(match_controls(show=show)))
    if controls["mirrors"] or (controls["decoy_pairs"] and configured_judge()):
        # The mirror's pairs wait to be assessed, and decoys' candidates for the judge.
        more = match(show=show)
        totals = {name: count + getattr(more, name) for name, count in asdict(done).items()}
        done = Matched(**totals | {"set_aside": more.set_aside})
        controls.update(asdict(match_controls(show=show)))
    return done, controls


class Command(ReportingCommand):
    help = "Match new papers against all dreams, and new dreams against all papers."

    def handle(self, *args: Any, **options: Any) -> None:
        done, controls = _match_all(show=options["verbosity"] > 0)
        figures = {**asdict(done), **controls, "hits": len(hits())}
        text = (
            "Read {papers:,} papers and {dreams:,} dreams, assessed {pairs:,} pairs and recorded "
            "{verdicts:,} verdicts; the judge decided {judged:,} candidates. Hits in all: {hits:,}."
        )
        if any(controls.values()):
            text += (
                " Made {decoys:,} decoys, assessed {decoy_pairs:,} pairs of decoys and took "
                "{mirrors:,} mirrors."
            )
        self.report(options, figures, text.format(**figures))
        if done.set_aside:
            raise CommandError(f"{done.set_aside:,} pairs were set aside after the errors above")
