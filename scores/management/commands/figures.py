from typing import Any

from common.commands import ReportingCommand
from scores import snapshots
from scores.exhibits.answer import sentences
from scores.report import from_json


class Command(ReportingCommand):
    help = "Bring the figures of /stats/ up to date, and print them."

    def handle(self, *args: Any, **options: Any) -> None:
        snapshots.refresh()
        figures = snapshots.read("figures", patient=False).value
        self.report(options, figures, "\n".join(sentences(from_json(figures["report"]).headline)))
