"""Search by words, with PostgreSQL's full text search."""

import re

from django.contrib.postgres.search import SearchQuery
from django.db.models import Q

from dream_client.content import DREAM_ID_PATTERN

# The parser would drop <this> as a tag and keep a/b whole as a path. The index blanks them too.
_BLANKED = str.maketrans("<>/", "   ")
# Each dash of a ruled line would be a negation, and the parser fails past 32 of them.
_DASHES = re.compile(r"(?:-[\s!&|()]*){2,}")
_DREAM_ID = re.compile(rf"\b{DREAM_ID_PATTERN}\b")


def ids_in(text: str) -> list[str]:
    """Alone, or within an address or a citation."""
    return _DREAM_ID.findall(text.lower())


def stems_of(text: str) -> SearchQuery:
    """Every word must occur. "Phrases", `or` and -words work as in a web search."""
    plain = _DASHES.sub(" ", text.translate(_BLANKED))
    return SearchQuery(plain, config="english", search_type="websearch")


def holding(text: str) -> Q:
    """A condition on dreams."""
    if ids := ids_in(text):
        return Q(public_id__in=ids)
    return Q(words__stems=stems_of(text))
