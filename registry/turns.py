"""Run a job with a long interval once in that interval, whoever restarts in the meantime."""

from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from common.locks import Busy, job_lock
from registry.models import Turn

_AFTER_FAILURE = timedelta(minutes=10)


def take_turn(job: str, interval: timedelta, work: Callable[[], object]) -> bool:
    """Returns whether it was due. A run that is killed, or finds its lock busy, stays due."""
    with job_lock(f"the turn of {job}", wait=False):
        now = timezone.now()
        # A turn further off than the interval is from a wrong clock, or from a longer interval.
        if Turn.objects.filter(job=job, due_at__gt=now, due_at__lte=now + interval).exists():
            return False
        try:
            work()
        except Busy:
            raise
        except Exception:
            Turn(job, timezone.now() + min(interval, _AFTER_FAILURE)).save()
            raise
        Turn(job, now + interval).save()
    return True
