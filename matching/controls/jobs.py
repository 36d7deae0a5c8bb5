"""Bring the controls level with the dreams. Each step finds its work in the database."""

import time
from dataclasses import dataclass

from django.utils import timezone

from common.errors import RegistryError
from common.locks import job_lock
from matching.controls.assessing import assess_decoys, settle_decoys
from matching.controls.making import make_decoys
from matching.controls.models import DecoyPair
from matching.controls.reflecting import reflect_dreams
from matching.controls.searching import search_decoys
from matching.jobs import in_use
from matching.judge.asking import configured_judge

# A long backlog of pairs must not keep new dreams from getting their decoys.
_TURN_SECONDS = 120


@dataclass(frozen=True)
class Controlled:
    decoys: int
    mirrors: int
    decoy_pairs: int


def match_controls(*, scheduled: bool = False, show: bool = False) -> Controlled:
    """The jobs of real pairs then assess the mirror's, and ask the judge about decoys'."""
    with (
        job_lock("controls", wait=not scheduled),
        in_use("controls", by_hand=not scheduled) as matcher,
    ):
        aside = DecoyPair.objects.filter(aside_until__isnull=False)
        due = aside.filter(aside_until__lte=timezone.now()) if scheduled else aside
        due.update(aside_until=None)
        decoys = make_decoys(matcher, show=show)
        search_decoys(matcher, show=show)
        mirrors = reflect_dreams(matcher, show=show)
        until = time.monotonic() + _TURN_SECONDS if scheduled else None
        pairs = assess_decoys(matcher, show=show, until=until)
        settle_decoys(matcher, configured_judge(), early=not scheduled)
        if count := aside.count():
            raise RegistryError(
                f"{count:,} pairs of decoys are set aside after an error; see the log"
            )
        return Controlled(decoys, mirrors, pairs)
