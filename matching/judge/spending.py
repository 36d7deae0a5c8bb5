"""What the judge costs, and the cap on a day's spending."""

from typing import Any

from django.conf import settings
from django.db.models import Count, Sum
from django.utils import timezone

from common.errors import RegistryError
from matching.models import JudgeCall


class JudgeUnavailable(RegistryError):
    """It cannot be asked about any pair just now."""


def spent_today() -> tuple[int, float]:
    """Calls and US dollars since midnight UTC."""
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    totals = JudgeCall.objects.filter(at__gte=midnight).aggregate(calls=Count("pk"), usd=Sum("usd"))
    return totals["calls"], totals["usd"] or 0.0


def check_budget() -> None:
    calls, usd = spent_today()
    if calls >= settings.JUDGE_DAILY_CALLS:
        raise JudgeUnavailable(f"today's {calls:,} calls are used up (JUDGE_DAILY_CALLS)")
    if usd and usd >= settings.JUDGE_DAILY_USD:
        raise JudgeUnavailable(f"today's ${usd:.2f} are used up (JUDGE_DAILY_USD)")


def note_cost(call: JudgeCall, usage: dict[str, Any]) -> None:
    def amount(name: str) -> float:
        value = usage.get(name)
        return value if isinstance(value, int | float) and 0 <= value < 10**9 else 0

    call.tokens_in, call.tokens_out = int(amount("prompt_tokens")), int(amount("completion_tokens"))
    by_price = call.tokens_in * settings.JUDGE_PRICE_IN + call.tokens_out * settings.JUDGE_PRICE_OUT
    call.usd = amount("cost") or by_price / 10**6
