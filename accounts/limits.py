"""Quotas and rate limits, counted in the database so that all web workers share them."""

import math
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from accounts.models import Allowance, User
from common.errors import Refusal

_COUNT = """
    INSERT INTO accounts_allowance AS held (key, used, resets_at) VALUES (%s, %s, %s)
    ON CONFLICT (key) DO UPDATE SET
        used = excluded.used + CASE WHEN held.resets_at = excluded.resets_at
                                    THEN held.used ELSE 0 END,
        resets_at = excluded.resets_at
    RETURNING used
"""


def spend(key: str, amount: int, limit: int, window: timedelta, name: str) -> None:
    """Take from a limit, or refuse with 429 and take nothing. Windows follow the UTC clock."""
    now, seconds = timezone.now().timestamp(), window.total_seconds()
    resets = (now // seconds + 1) * seconds
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(_COUNT, [key, amount, datetime.fromtimestamp(resets, UTC)])
        if cursor.fetchone()[0] > limit:
            raise Refusal(
                429, f"This would pass the {name}.", retry_after=math.ceil(resets - now) or 1
            )


def count_write(user: User) -> None:
    limit = settings.REGISTRY_WRITES_PER_MINUTE
    name = f"rate limit of {limit:,} requests a minute"
    spend(f"writes {user.registrant_id}", 1, limit, timedelta(minutes=1), name)


def count_dreams(user: User, dreams: int) -> None:
    limit = settings.REGISTRY_DAILY_QUOTA
    name = f"daily quota of {limit:,} dreams"
    if dreams > limit:
        raise Refusal(422, f"{dreams:,} new dreams are more than the {name}", "dreams")
    if dreams:
        spend(f"dreams {user.registrant_id}", dreams, limit, timedelta(days=1), name)


def forget_past_windows() -> None:
    Allowance.objects.filter(resets_at__lt=timezone.now()).delete()
