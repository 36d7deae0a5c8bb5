"""Changes to an account that reach into dreams and verdicts, which `accounts` knows nothing of."""

from django.db import transaction
from django.utils import timezone

from accounts.models import User
from accounts.users import delete_account
from common.errors import Refusal
from dreams.models import Rating
from matching.models import Pair
from notifications.personal import erase_subscriptions

MOST_NAMES = 10
LONGEST_NAME = 100


def declare_author_names(user: User, names: list[str]) -> None:
    names = list(dict.fromkeys(" ".join(name.split()) for name in names))
    if len(names) > MOST_NAMES:
        raise Refusal(422, f"give at most {MOST_NAMES} names", "names")
    if not all(len(name) <= LONGEST_NAME and name.isprintable() for name in names):
        raise Refusal(422, f"a name is at most {LONGEST_NAME} characters of plain text", "names")
    if names == user.author_names:
        return
    with transaction.atomic():
        user.author_names = names
        user.save(update_fields=["author_names"])
        # The next match looks for these names among the authors of papers already judged.
        judged = Pair.objects.filter(dream__registrant=user, verdict__isnull=False)
        judged.update(settle_at=timezone.now())


def erase_account(user: User) -> None:
    """Also the user's words that are not in the log, since any of them may name the person."""
    with transaction.atomic():
        user.disputes.update(reason="")
        Rating.objects.filter(dream__registrant=user).update(reason="")
        user.runs.update(idempotency_key=None)
        erase_subscriptions(user)
        delete_account(user)
