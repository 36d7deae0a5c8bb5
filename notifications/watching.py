"""Notice what has become a hit, or stopped being one.

A standing is derived, and changes with no new verdict on its pair. So all hits are derived afresh
and compared with the last look, but only when something that they rest on has changed.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Max, Sum
from django.utils import timezone

from common.locks import job_lock
from matching.models import Pair, Twin, Verdict
from matching.standing import Standing, hits, standings
from notifications.facts import facts_of
from notifications.history import age_hits, write_off_notices
from notifications.models import Hit, Level, Watch
from notifications.planning import make_notices
from notifications.rules import levels_met
from papers.models import Paper
from timestamps.models import Entry, Stamp

# For what the fingerprint cannot see, such as a changed setting or a new release.
_LOOK_ANYWAY = timedelta(minutes=10)
# The log keeps whole seconds, so a verdict was made up to this much later than it says.
_ROUNDING = timedelta(seconds=1)


def _fingerprint(last_verdict: int) -> str:
    entries = Entry.objects.order_by("-seq").values_list("seq", flat=True)
    anchors = Stamp.objects.filter(unbeaten=True)
    parts = [
        last_verdict,
        [entries.filter(kind=kind).first() for kind in ("coverage", "reveal", "redaction")],
        anchors.aggregate(n=Count("pk"), sizes=Sum("pk"), heights=Sum("block_height")),
        Twin.objects.aggregate(n=Count("pk"), originals=Sum("original_id")),
        Hit.objects.aggregate(
            papers=Sum("pair__paper__change"), texts=Sum("pair__paper__full_text__version")
        ),
    ]
    return repr(parts)


def look() -> int:
    """Returns how many hits are new or changed. The caller holds the lock `notify`."""
    watch, now = Watch.objects.get_or_create(pk=True)[0], timezone.now()
    _note_papers(watch, now)
    last_verdict = Verdict.objects.aggregate(last=Max("pk"))["last"] or 0
    # Read first, so that whatever changes during the look brings another.
    fingerprint = _fingerprint(last_verdict)
    recently = watch.looked_at and timedelta(0) <= now - watch.looked_at < _LOOK_ANYWAY
    if fingerprint == watch.fingerprint and recently:
        return 0
    known = Hit.objects.in_bulk()
    current = {standing.pair.pk: standing for standing in hits()}
    # Asked for by name: a hit that gets a new verdict while hits() turns a page is not in it.
    missing = [key for key, hit in known.items() if key not in current]
    current |= {each.pair.pk: each for each in standings(Pair.objects.filter(pk__in=missing))}
    now = timezone.now()
    changed = [
        _updated(known.get(key), standing, watch, now)
        for key, standing in current.items()
        if key not in known or known[key].facts != facts_of(standing)
    ]
    columns = ["stands", "facts", "reached", "changed_at", "owed"]
    with transaction.atomic():
        Hit.objects.bulk_create(
            changed, 500, update_conflicts=True, update_fields=columns, unique_fields=["pair"]
        )
        watch.fingerprint, watch.looked_at, watch.last_verdict = fingerprint, now, last_verdict
        watch.save()
    return len(changed)


def _note_papers(watch: Watch, now: datetime) -> None:
    change = Paper.objects.aggregate(last=Max("change"))["last"] or 0
    if change != watch.paper_change:
        watch.paper_change, watch.papers_changed_at = change, now
        watch.save()


def _updated(before: Hit | None, standing: Standing, watch: Watch, now: datetime) -> Hit:
    reached = dict(before.reached) if before and (before.stands or not standing.is_hit) else {}
    if standing.is_hit:
        assert standing.verdict
        for level in levels_met(provisional=bool(standing.doubts), basis=standing.basis):
            # Where the time is not known it is now, which may tell a newcomer but misses nobody.
            by_verdict = standing.verdict.pk > watch.last_verdict and level != Level.SETTLED
            moment = standing.verdict.made_at + _ROUNDING if by_verdict else now
            reached.setdefault(level, moment.isoformat())
    return Hit(
        pair=standing.pair,
        stands=standing.is_hit,
        facts=facts_of(standing),
        reached=reached,
        changed_at=now if before else None,
    )


def pass_over_the_past() -> None:
    """After a restore, where the old registry ran on past the backup and will have sent things."""
    with job_lock("notify"), transaction.atomic():
        backed_up_at = Watch.objects.values_list("looked_at", flat=True).first()
        look()
        make_notices()
        write_off_notices(backed_up_at)
        age_hits()
