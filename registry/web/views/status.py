"""How the registry and the hosts that it depends on are doing."""

from datetime import timedelta
from functools import reduce
from operator import or_

from django.conf import settings
from django.db import Error, connection
from django.db.models import Q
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


def _overdue() -> Q:
    now = timezone.now()
    late = (Q(name=name, succeeded_at__lt=now - limit) for name, limit in _OVERDUE_AFTER.items())
    return reduce(or_, late)


@require_safe
def status(request: HttpRequest) -> HttpResponse:
    context = {
        "hold": Identity.objects.values_list("hold", flat=True).first(),
        "entries": log_size(),
        "signed": signed_size(),
        "anchored": anchored_size(),
        "overdue": list(Heartbeat.objects.filter(_overdue()).values_list("name", flat=True)),
        "heartbeats": sorted(Heartbeat.objects.all(), key=lambda one: (not one.failing, one.name)),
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
