"""End a hold. The keys' backup may have been put back only after the log was restored."""

from django.db import transaction

from common.locks import job_lock, lock_transaction
from dream_client.content import TEXT_FIELDS
from dream_client.record import repeat_key
from dreams.models import Dream
from notifications.watching import pass_over_the_past
from timestamps import keys, restoring, signing
from timestamps.holds import FROM_BACKUP, hold_if_behind_git
from timestamps.models import Identity
from timestamps.publishing import checkpoint


def resume_signing(latest: str) -> None:
    with transaction.atomic():
        recover_secret()
        hold = keys.identity().hold
        restoring.resume(latest)
        # Catching up replaces a backup's hold. If it stands, the log ended at the backup.
        if hold and hold != FROM_BACKUP:
            pass_over_the_past()


def replace_key(*, new_origin: bool) -> Identity:
    with job_lock("git"):
        hold_if_behind_git()
        with transaction.atomic():
            recover_secret()
            hold = keys.identity().hold
            log = signing.replace_key(new_origin=new_origin)
            if hold:
                pass_over_the_past()
        checkpoint()
    return log


def recover_secret() -> None:
    """Repeats, of redacted texts too, are known by hashes under this secret."""
    for lock in ("signing", "log"):
        lock_transaction(lock)
    if not keys.take_saved_secret():
        return
    secret = bytes(keys.identity().secret)
    readable = Dream.objects.exclude(connection="")
    for dream in readable.values("pk", "registrant__registrant_id", *TEXT_FIELDS).iterator():
        key = repeat_key(secret, dream, dream["registrant__registrant_id"])
        Dream.objects.filter(pk=dream["pk"]).update(text_key=key)
