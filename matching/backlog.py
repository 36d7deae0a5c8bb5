"""Whether matching keeps moving, for pages that must not load the matcher."""

from datetime import datetime

from django.db.models import Min

from common.models import Heartbeat

# The heartbeats of the stages that workers share.
DREAMS, PAPERS = "embedding of dreams", "embedding of papers"
SEARCH, ASSESSMENT = "search of papers", "assessment of pairs"


def waiting_since() -> datetime | None:
    """Since when some stage has not ended a turn. A sound one does every few minutes, busy or not.

    None where no worker has ever run.
    """
    stages = Heartbeat.objects.filter(name__in=(DREAMS, PAPERS, SEARCH, ASSESSMENT))
    since: datetime | None = stages.aggregate(since=Min("succeeded_at"))["since"]
    return since
