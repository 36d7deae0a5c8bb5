"""Where the search of dreams has stopped, so that a decoy can stop at the same places.

A shortlist keeps the best few papers so far, and its pairs stay. So a dream that is searched daily
gathers more pairs than an idea that meets the same papers at once.
"""

from django.utils import timezone

from matching.controls.models import Round
from timestamps.log import log_size


def note(through: int) -> None:
    """Call it when dreams' shortlists have become pairs here, and before coverage is logged."""
    Round.objects.bulk_create(
        [Round(through=through, log_size=log_size(), until=timezone.now())],
        update_conflicts=True,
        unique_fields=["through"],
        update_fields=["until"],
    )
