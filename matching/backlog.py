"""Whether matching keeps moving, for pages that must not load the matcher."""

from datetime import datetime

from django.db.models import F

from common.models import Heartbeat

# The heartbeats of the stages that workers share.
DREAMS, PAPERS = "embedding of dreams", "embedding of papers"
SEARCH, ASSESSMENT = "search of papers", "assessment of pairs"
# And of the one that makes verdicts, which one worker at a time runs.
VERDICTS = "match"


def waiting_since() -> datetime | None:
    """Since when some stage has not ended a turn. A sound one does every few minutes, busy or not.

    None where no worker has ever run, or a stage has only ever failed.
    """
    stages = Heartbeat.objects.filter(name__in=(DREAMS, PAPERS, SEARCH, ASSESSMENT, VERDICTS))
    slowest = stages.order_by(F("succeeded_at").asc(nulls_first=True)).first()
    return slowest.succeeded_at if slowest else None
