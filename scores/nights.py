"""What daemons reported of their runs, as the statistics take it."""

from django.db.models import QuerySet

from dreams.models import Run
from scores.trials import Night


def nights(runs: QuerySet[Run]) -> list[Night]:
    return [
        Night(
            public_id,
            details.get("generator", ""),
            usd=details.get("cost", {}).get("usd"),
            **details.get("counts", {}),
        )
        for public_id, details in runs.order_by("pk").values_list("public_id", "details")
    ]
