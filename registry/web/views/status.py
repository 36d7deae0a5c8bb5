"""How the registry and the hosts that it depends on are doing."""

from datetime import timedelta

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from common.models import Heartbeat
from matching.judge.spending import spent_today
from papers.coverage import held, spans
from timestamps.log import log_size
from timestamps.models import Identity
from timestamps.proofs import anchored_size
from timestamps.signing import signed_size

# Jobs that report at every turn of the schedule. A long match is not overdue, so it is not here.
_OVERDUE_AFTER = {"checkpoint": timedelta(minutes=2), "anchor": timedelta(minutes=30)}


def _is_overdue(beat: Heartbeat) -> bool:
    limit = _OVERDUE_AFTER.get(beat.name)
    return bool(limit and beat.succeeded_at and beat.succeeded_at < timezone.now() - limit)


@require_safe
def status(request: HttpRequest) -> HttpResponse:
    beats = sorted(Heartbeat.objects.all(), key=lambda one: (not one.failing, one.name))
    context = {
        "hold": Identity.objects.values_list("hold", flat=True).first(),
        "entries": log_size(),
        "signed": signed_size(),
        "anchored": anchored_size(),
        "overdue": [beat.name for beat in beats if _is_overdue(beat)],
        "heartbeats": beats,
        "papers": held(),
        "spans": spans(),
        "offline": settings.REGISTRY_OFFLINE,
        "judge": settings.JUDGE_MODEL if settings.JUDGE_URL else None,
        "judge_spent": spent_today(),
    }
    return render(request, "status.html", context)


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return HttpResponse("the database is down\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")
