"""The dreams whose text may be read: neither sealed nor redacted."""

from collections.abc import Iterable

from django.db.models import QuerySet

from dreams.models import Dream


def readable_dreams() -> QuerySet[Dream]:
    return Dream.objects.exclude(connection="")


def still_readable(seqs: Iterable[int]) -> set[int]:
    """Keeps a redaction waiting until this transaction ends, so that it removes what we store."""
    rows = readable_dreams().filter(pk__in=list(seqs)).order_by("pk")
    return set(rows.select_for_update(no_key=True).values_list("pk", flat=True))
