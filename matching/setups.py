"""Keep all workers on one protocol. With two, each would undo the other's work for ever."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from common.errors import RegistryError
from common.locks import job_lock, lock_transaction
from matching.matcher import Matcher
from matching.models import Setup

# A worker looks for work every few seconds, so after this long none is left with those settings.
_ABANDONED_AFTER = timedelta(minutes=1)


def take_up(matcher: Matcher, *, by_force: bool) -> None:
    """Say that this matcher is in use. Without force, it waits for the last one to be abandoned."""
    if Setup.objects.filter(digest=matcher.digest).update(used_at=timezone.now()):
        return
    with transaction.atomic():
        lock_transaction("setup")
        other = Setup.objects.first()
        if other and other.digest == matcher.digest:
            return
        if other and not by_force:
            # A match by hand holds this lock, and may be hours in one stage.
            with job_lock("match", wait=False):
                if other.used_at > timezone.now() - _ABANDONED_AFTER:
                    raise RegistryError(
                        "this worker waits, since another matches under a different protocol. "
                        "All need the same release, EMBEDDING_MODEL and MATCHER_THRESHOLDS, "
                        "and either all or none a GPU."
                    )
        Setup.objects.all().delete()
        Setup.objects.create(digest=matcher.digest, used_at=timezone.now())
