"""Decoys' pairs go through the code of real ones, as stand-ins. Their verdicts go elsewhere."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from dream_client.record import new_id
from dreams.models import Dream
from matching import faults, verdicts
from matching.controls.models import DONOR_FIELDS, DecoyPair, DecoyVerdict, StandIn
from matching.models import Pair, Verdict
from matching.readable import still_readable

logger = logging.getLogger(__name__)

_COLUMNS = [
    field.attname for field in DecoyVerdict._meta.fields if field.name not in ("id", "pair")
]
_RETRY = timedelta(hours=1)


def open_decoy_pairs() -> QuerySet[DecoyPair]:
    return DecoyPair.objects.filter(decoy__closed=False)


def readable_pairs() -> list[QuerySet[Any]]:
    """Those of dreams, and those of decoys."""
    return [Pair.objects.exclude(dream__connection=""), open_decoy_pairs()]


def loaded(pairs: QuerySet[Any]) -> QuerySet[Any]:
    """With all that `as_pair` and a verdict read."""
    if pairs.model is Pair:
        return pairs.select_related("dream__registrant", "paper", "verdict")
    texts = [f"decoy__{name}" for name in ("dream__registrant", *DONOR_FIELDS)]
    rows = pairs.select_related("paper", "verdict", *texts)
    return rows.defer("decoy__vector", "decoy__terms", "decoy__shortlist")


def as_pair(row: Pair | DecoyPair) -> Pair:
    if isinstance(row, Pair):
        return row
    real = row.decoy.dream
    # No paper can cite this id.
    dream = Dream(
        public_id=new_id("drm"),
        registrant=real.registrant,
        received=real.received,
        **asdict(row.decoy.idea),
    )
    pair = StandIn(key=row.key, dream=dream, paper=row.paper, protocol_id=row.protocol_id)
    pair.row, pair.score, pair.grade, pair.evidence = row, row.score, row.grade, row.evidence
    if row.verdict:
        pair.verdict = Verdict(pair=pair, **{name: getattr(row.verdict, name) for name in _COLUMNS})
    return pair


def first_of(tables: Iterable[QuerySet[Any]], **having: Any) -> Pair | None:
    rows = (loaded(pairs).filter(**having).first() for pairs in tables)
    return next((as_pair(row) for row in rows if row), None)


def row_of(pair: Pair) -> QuerySet[Any]:
    """To update it."""
    return (DecoyPair if isinstance(pair, StandIn) else Pair).objects.filter(key=pair.key)


def record(verdict: Verdict) -> None:
    """As `verdicts.record`, for either kind of pair. A decoy's is never logged."""
    pair = verdict.pair
    if not isinstance(pair, StandIn):
        verdicts.record(verdict)
        return
    made_of = pair.row.decoy.made_of
    with transaction.atomic():
        readable = still_readable(made_of) == made_of
        standing = row_of(pair).filter(verdict=pair.row.verdict)
        if not readable or not standing.select_for_update(no_key=True).exists():
            raise verdicts.Overtaken(
                "This pair has changed in the meantime, so the answer was not kept."
            )
        verdict.made_at = timezone.now()
        kept = DecoyVerdict(pair=pair.row, **{name: getattr(verdict, name) for name in _COLUMNS})
        # Nobody would be shown the reviewer's words, and no redaction could name them.
        kept.content = {name: value for name, value in verdict.content.items() if name != "reason"}
        kept.save()
        standing.update(verdict=kept)


@contextmanager
def setting_aside(model: type[Pair] | type[DecoyPair], key: int) -> Iterator[None]:
    """As `faults.setting_aside`, for either kind of pair."""
    if model is Pair:
        with faults.setting_aside(key):
            yield
        return
    try:
        yield
    except faults.NOT_THE_PAIRS_FAULT:
        raise
    except Exception:
        logger.exception("Pair %s of a decoy is set aside for an hour", key)
        DecoyPair.objects.filter(pk=key).update(aside_until=timezone.now() + _RETRY)
