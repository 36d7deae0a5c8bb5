from typing import Any

from common.commands import ReportingCommand
from scores.seasons.closing import awaited, close_due
from scores.seasons.declaring import seasons


class Command(ReportingCommand):
    help = "Close each season whose end the matched papers have passed, and log its finale."

    def handle(self, *args: Any, **options: Any) -> None:
        closed = close_due(wait=True)
        waiting = {one.terms.name: awaited(one) for one in seasons() if not one.finale}
        lines = [f"Closed {name}." for name in closed]
        lines += [f"{name} is still open. {reason}" for name, reason in waiting.items()]
        text = "\n".join(lines) or "No season is open."
        self.report(options, {"closed": closed, "waiting": waiting}, text)
