"""How the registry and the hosts that it depends on are doing."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from common.models import Heartbeat
from matching.judge.spending import spent_today
from papers.coverage import held, spans
from registry.watching.alarms import troubles
from registry.watching.duties import Duty, duties
from timestamps.log import log_size
from timestamps.models import Identity
from timestamps.proofs import anchored_size
from timestamps.signing import signed_size

_DOWN = "The database does not answer."


def _facts() -> dict[str, Any]:
    return {
        "hold": Identity.objects.values_list("hold", flat=True).first() or None,
        "entries": log_size(),
        "signed": signed_size(),
        "anchored": anchored_size(),
        "papers": held().count,
    }


def _seconds_since(moment: datetime | None) -> int | None:
    # A block's time may lie ahead of our clock.
    return max(0, int((timezone.now() - moment).total_seconds())) if moment else None


def _described(duty: Duty) -> dict[str, Any]:
    return {
        "state": duty.state,
        "last": duty.last,
        "age_seconds": _seconds_since(duty.last),
        "waiting_seconds": _seconds_since(duty.waiting_since if duty.on else None),
        "limit_seconds": int(duty.limit.total_seconds()),
    }


def _text(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain; charset=utf-8")


def _prefers_json(request: HttpRequest) -> bool:
    try:
        return request.get_preferred_type(["text/html", "application/json"]) == "application/json"
    except (LookupError, ValueError):
        # Django decodes the header's parameters in whatever encoding they name.
        return False


@never_cache
@require_safe
def status(request: HttpRequest) -> HttpResponse:
    if _prefers_json(request) or request.GET.get("format") == "json":
        return status_json(request)
    try:
        work = duties()
        context = _facts() | {
            "duties": work,
            "overdue": [duty.name for duty in work if duty.state == "overdue"],
            "heartbeats": sorted(Heartbeat.objects.all(), key=lambda b: (not b.failing, b.name)),
            "spans": spans(),
            "offline": settings.REGISTRY_OFFLINE,
            "judge": settings.JUDGE_MODEL if settings.JUDGE_URL else None,
            "judge_spent": spent_today(),
        }
    except Error:
        return _text(_DOWN, 503)
    return render(request, "status.html", context)


@never_cache
@require_safe
def status_json(request: HttpRequest) -> HttpResponse:
    try:
        facts, work = _facts(), {duty.name: _described(duty) for duty in duties()}
        failing = {beat.name: beat.error for beat in Heartbeat.objects.all() if beat.failing}
    except Error:
        return JsonResponse({"ok": False, "detail": _DOWN}, status=503)
    overdue = [name for name, duty in work.items() if duty["state"] == "overdue"]
    ok = not overdue and not facts["hold"]
    return JsonResponse({"ok": ok, "overdue": overdue, **facts, "work": work, "failing": failing})


@never_cache
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except Error:
        return _text("the database is down", 503)
    return _text("ok")


@never_cache
@require_safe
def healthz_work(request: HttpRequest) -> HttpResponse:
    """For a monitor elsewhere. A restart of the web server mends nothing that this reports."""
    found = troubles()
    return _text("\n".join(found.values()), 503) if found else _text("ok")
