"""Every request to arXiv goes through here, which keeps all our processes within its rate rules.

Call it outside transactions: a rollback would forget a pause that arXiv asked for.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from time import sleep

from django.conf import settings
from django.utils import timezone

from common.http import Offline, Reply, Unreachable, fetch, is_loopback, may_call
from common.locks import job_lock
from papers.models import Pause
from papers.records import parse_time

_THROTTLED = (406, 429, 503)
_TRIES = 4
_FIRST_BACKOFF = timedelta(minutes=1)
_LONGEST_BACKOFF = timedelta(hours=6)
_AFTER_403 = timedelta(days=1)
_LONGEST_RETRY_AFTER = timedelta(days=7)


class Paused(Unreachable):
    """arXiv turned us away, and is left alone for now."""


@dataclass(frozen=True)
class Service:
    setting: str
    # Services in one lane share one connection and one pace.
    lane: str
    interval: float
    accept: str

    @property
    def url(self) -> str:
        return str(getattr(settings, self.setting))


OAI = Service("ARXIV_OAI_URL", "arxiv metadata", 3, "application/xml, text/xml")
ATOM = Service("ARXIV_API_URL", "arxiv metadata", 3, "application/atom+xml")
TEXT = Service("ARXIV_TEXT_URL", "arxiv full text", 15, "text/html, application/pdf")


@dataclass(frozen=True)
class Manner:
    # The longest Retry-After, in seconds, that the caller sleeps through.
    patience: float
    # Whether to ask despite a back-off of our own choosing. arXiv's Retry-After always holds.
    insist: bool


SCHEDULED = Manner(patience=5, insist=False)
BY_HAND = Manner(patience=120, insist=True)


def seconds_paused(service: Service) -> float:
    """How long a refusal still keeps us from the service."""
    return _seconds_left(service.url)


def seconds_until_turn(service: Service) -> float:
    return max(seconds_paused(service), _pace_left(service))


def ask(
    service: Service,
    *,
    url: str = "",
    params: Mapping[str, str] | None = None,
    max_bytes: int,
    manner: Manner = SCHEDULED,
) -> Reply:
    """GET in our turn. Raises Paused on a refusal; any other status is the caller's to judge."""
    if not may_call(service.url):
        raise Offline(
            f"arXiv was not asked: REGISTRY_OFFLINE allows only loopback addresses, "
            f"and {service.setting} is {service.url}"
        )
    with job_lock(service.lane):
        pause = Pause.objects.filter(name=service.url).first()
        if pause and (pause.demanded or not manner.insist):
            _sit_out(pause, manner)
        tries = 0
        while True:
            reply = _paced_fetch(service, url or service.url, params, max_bytes)
            if not _is_refusal(reply):
                if pause:
                    pause.delete()
                return reply
            pause = _pause_after(reply, service, pause.refusals + 1 if pause else 1)
            tries += 1
            if not pause.demanded or tries == _TRIES:
                raise _paused(pause)
            _sit_out(pause, manner)


def parse_retry_after(value: str, now: datetime) -> timedelta | None:
    """Seconds or a date; None if it is neither."""
    value = value.strip()
    try:
        seconds = float(value) if value.isdecimal() else (parse_time(value) - now).total_seconds()
    except ValueError:
        return None
    return timedelta(seconds=min(max(seconds, 0), _LONGEST_RETRY_AFTER.total_seconds()))


def _seconds_left(name: str) -> float:
    pause = Pause.objects.filter(name=name).first()
    return max(0.0, (pause.until - timezone.now()).total_seconds()) if pause else 0.0


def _pace_left(service: Service) -> float:
    # The cap keeps a clock that was set back from stalling the lane.
    return 0.0 if is_loopback(service.url) else min(_seconds_left(service.lane), service.interval)


def _paced_fetch(
    service: Service, url: str, params: Mapping[str, str] | None, max_bytes: int
) -> Reply:
    sleep(_pace_left(service))
    # Noted before the request, should we be killed in it, and again from its end.
    _note_request(service)
    try:
        headers = {"Accept": service.accept}
        return fetch(url, params=params, headers=headers, seconds=120, max_bytes=max_bytes)
    finally:
        _note_request(service)


def _note_request(service: Service) -> None:
    if not is_loopback(service.url):
        Pause(name=service.lane, until=timezone.now() + timedelta(seconds=service.interval)).save()


def _is_refusal(reply: Reply) -> bool:
    return reply.status in (403, *_THROTTLED) or reply.body[:40].strip() == b"Rate exceeded."


def _pause_after(reply: Reply, service: Service, refusals: int) -> Pause:
    now = timezone.now()
    demanded = parse_retry_after(reply.headers.get("Retry-After", ""), now)
    if reply.status == 403:
        wait, demanded = max(demanded or _AFTER_403, _AFTER_403), None
        reason = "arXiv denies this address access (HTTP 403); if that lasts, ask its help desk"
    else:
        backoff = min(_FIRST_BACKOFF * 2 ** min(refusals - 1, 20), _LONGEST_BACKOFF)
        wait = backoff if demanded is None else demanded
        reason = f"arXiv is busy or is throttling us (HTTP {reply.status})"
    pause = Pause(service.url, now + wait, reason, demanded is not None, refusals)
    pause.save()
    return pause


def _sit_out(pause: Pause, manner: Manner) -> None:
    seconds = (pause.until - timezone.now()).total_seconds()
    if seconds > manner.patience:
        raise _paused(pause)
    sleep(max(0, seconds))


def _paused(pause: Pause) -> Paused:
    wait = "It asked us to wait" if pause.demanded else "Scheduled jobs wait"
    return Paused(f"{pause.reason}. {wait} until {pause.until:%Y-%m-%d %H:%M:%S} UTC.")
