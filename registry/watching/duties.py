"""When each kind of work was last done, and since when more of it has waited.

Only waiting makes work overdue: a quiet registry's last checkpoint may be months old.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Max, Min
from django.utils import timezone

from accounts.models import Letter, User
from common.http import may_call
from common.models import Backup, Heartbeat
from dreams.models import Dream
from matching import backlog
from notifications import jobs as notices
from papers.models import Checkpoint as Harvested
from timestamps.mirror import mirror_url
from timestamps.models import Commit, Entry, Stamp
from timestamps.proofs import anchored_size
from timestamps.signing import latest_checkpoint

_MINUTE, _HOUR, _DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


@dataclass(frozen=True)
class Duty:
    name: str
    last: datetime | None
    waiting_since: datetime | None
    limit: timedelta
    # False where the settings rule the work out.
    on: bool = True

    @property
    def state(self) -> str:
        if not self.on:
            return "off"
        if self.waiting_since is None:
            return "idle"
        return "overdue" if timezone.now() - self.waiting_since > self.limit else "waiting"


def duties() -> list[Duty]:
    worked = dict(Heartbeat.objects.values_list("name", "succeeded_at"))
    return [
        _checkpoint(),
        _anchor(),
        _harvest(),
        _match(worked.get(backlog.VERDICTS)),
        Duty("delivery", notices.last_delivery(), notices.waiting_since(), _HOUR),
        _backup(),
        _mirror(worked.get("mirror")),
        _mail(worked.get("mail")),
        _worker(worked.get("checkpoint")),
    ]


def _earliest(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)


def _received(seq: int) -> datetime | None:
    return Entry.objects.filter(seq=seq).values_list("received", flat=True).first()


def _checkpoint() -> Duty:
    latest = latest_checkpoint()
    unsigned = _received(latest.size if latest else 0)
    unwritten = Commit.objects.filter(sha="").aggregate(at=Min("at"))["at"]
    last = latest.signed_at if latest else None
    return Duty("checkpoint", last, _earliest(unsigned, unwritten), 10 * _MINUTE)


def _anchor() -> Duty:
    """Calendars answer in seconds, and a block with its confirmations takes hours."""
    on = not settings.REGISTRY_DEMO and any(map(may_call, settings.OTS_CALENDARS))
    anchored = anchored_size()
    last = Stamp.objects.filter(pk=anchored).values_list("block_time", flat=True).first()
    stamped = Stamp.objects.filter(stamped_at__isnull=False).aggregate(size=Max("pk"))["size"]
    unanchored, unstamped = _received(anchored), _received(max(stamped or 0, anchored))
    if unanchored and unstamped and unstamped + _HOUR < unanchored + _DAY:
        return Duty("anchor", last, unstamped, _HOUR, on)
    return Duty("anchor", last, unanchored, _DAY, on)


def _harvest() -> Duty:
    """A harvest falls due a day after the last, and counts once every set is through."""
    sets = Harvested.objects.filter(set_spec__in=settings.ARXIV_SETS)
    asked = list(sets.values_list("asked_at", flat=True))
    last = min(asked) if len(asked) == len(set(settings.ARXIV_SETS)) else None
    due = last + _DAY if last else _earliest(*asked) or _first_start()
    since = due if due and due <= timezone.now() else None
    return Duty("harvest", last, since, _DAY, may_call(settings.ARXIV_OAI_URL))


def _first_start() -> datetime | None:
    first: datetime | None = MigrationRecorder.Migration.objects.aggregate(at=Min("applied"))["at"]
    return first


def _match(settled: datetime | None) -> Duty:
    """Each stage reports every few minutes, busy or not. Before the first report, dreams wait."""
    since = backlog.waiting_since()
    if since is None:
        dreams = Dream.objects.exclude(connection="").order_by("pk")
        first = dreams.first()
        since = first.public_since if first else None
    elif timezone.now() - since < 5 * _MINUTE:
        since = None
    return Duty("match", settled, since, _HOUR)


def _backup() -> Duty:
    latest = Backup.objects.order_by("taken_at").last()
    last = latest.taken_at if latest else None
    # An address that never signs in is forgotten again, and needs no backup.
    users = User.objects.exclude(email__isnull=False, last_login=None)
    joined = (users.filter(joined_at__gt=last) if last else users).aggregate(at=Min("joined_at"))
    unsaved = _earliest(_received(latest.entries if latest else 0), joined["at"])
    return Duty("backup", last, unsaved, 2 * _DAY, not settings.REGISTRY_DEMO)


def _mirror(pushed: datetime | None) -> Duty:
    on = mirror_url() is not None
    commits = Commit.objects.filter(at__gt=pushed) if pushed else Commit.objects.all()
    unpushed = commits.aggregate(at=Min("at"))["at"] if on else None
    return Duty("mirror", pushed, unpushed, 30 * _MINUTE, on)


def _mail(sent: datetime | None) -> Duty:
    """Sign-in links. Once a later letter has gone out, the fault is one recipient's."""
    letters = Letter.objects.filter(kind=Letter.Kind.SIGN_IN)
    unsent = (letters.filter(asked_at__gt=sent) if sent else letters).aggregate(at=Min("asked_at"))
    return Duty("mail", sent, unsent["at"], 15 * _MINUTE)


def _worker(pulse: datetime | None) -> Duty:
    """It looks for entries to sign every few seconds, also when there are none."""
    silent = pulse is not None and timezone.now() - pulse > _MINUTE
    return Duty("worker", pulse, pulse if silent else None, 10 * _MINUTE)
