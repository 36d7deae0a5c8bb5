"""A random dream, without counting the dreams."""

import secrets

from dreams.models import Dream
from matching.catalogue.search import DreamSearch

_ALPHABET = "abcdefghijklmnopqrstuvwxyz234567"
# One of many, since the gaps between ids differ: the next alone would favour those after a gap.
_DRAWN_FROM = 50


def random_dream(search: DreamSearch) -> Dream | None:
    """One that the search finds and that can be read. Ids are random, so it starts at any id."""
    start = "drm" + "".join(secrets.choice(_ALPHABET) for _ in range(13))
    dreams = search.with_words().filter(withdrawn_at=None, control=bool(search.control))
    dreams = dreams.exclude(connection="").order_by("public_id")
    ranges, last = [dreams.filter(public_id__gte=start), dreams.filter(public_id__lt=start)], ""
    drawn: list[int] = []
    while ranges and len(drawn) < _DRAWN_FROM:
        rows = ranges[0].filter(public_id__gt=last).values_list("pk", "public_id")
        if ids := dict(rows[:_DRAWN_FROM]):
            drawn += search.by_outcome(ids)
            *_, last = ids.values()
        else:
            ranges, last = ranges[1:], ""
    return Dream.objects.get(pk=secrets.choice(drawn)) if drawn else None
