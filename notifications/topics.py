"""What can be followed: all hits, a dream, a registrant, a field or a saved search."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.db.models import Q

from accounts.users import find_user
from common.errors import Refusal
from dreams.filters import find_dream
from matching.catalogue.search import DreamSearch
from matching.readable import readable_dreams

SCOPES = ("dream", "registrant", "field", "search")
_FIELD = re.compile(r"([a-z]{1,8}(?:-[a-z]{2,4})?)(?:\.([a-z]{2}|[a-z-]{3,12}))?")
_ADDRESS_BEFORE_QUERY = re.compile(r"^[^=&?]*\?")


@dataclass(frozen=True)
class Topic:
    """The subject is a dream's id, a registrant's opaque id, a category or a query string."""

    scope: str = "all"
    subject: str = ""

    @property
    def query(self) -> dict[str, str]:
        return {self.scope: self.subject} if self.subject else {}

    @property
    def search(self) -> DreamSearch:
        if self.scope == "search":
            return DreamSearch.parse(self.subject)
        return DreamSearch.parse({"q": self.subject} if self.scope == "dream" else self.query)

    def covers(self, seqs: Collection[int]) -> set[int]:
        """Of these dreams with hits. A hit ends "still open", so that condition is left out."""
        return self.search.model_copy(update={"open": False}).matching(seqs)

    def undecided(self, seqs: Collection[int]) -> set[int]:
        """Those of which `covers` cannot tell yet, for want of the model, a vector or a field."""
        search, unknown = self.search, Q(pk__in=[])
        if search.is_by_meaning:
            unknown |= Q(pk__in=seqs) if search.meaning() is None else Q(meaning__vector=None)
        if search.field:
            unknown |= Q(search=None) | Q(search__through=0, search__field="")
        return set(readable_dreams().filter(unknown, pk__in=seqs).values_list("pk", flat=True))

    @property
    def dreams_named(self) -> str:
        """Without anyone's free text, since it is also mailed to unconfirmed addresses."""
        return {
            "all": "all dreams",
            "dream": f"dream {self.subject}",
            "registrant": f"the dreams of registrant {self.subject}",
            "field": f"dreams in {self.subject}",
            "search": "the dreams of a saved search",
        }[self.scope]

    @property
    def label(self) -> str:
        if self.scope == "registrant" and (user := find_user(self.subject)):
            return f"the dreams of {user}"
        if self.scope == "search":
            return f"dreams found by the search ({self.search})"
        return self.dreams_named


def topic_from(given: Mapping[str, object]) -> Topic:
    """From at most one of the parameters in SCOPES."""
    named = {scope: str(given.get(scope) or "").strip() for scope in SCOPES}
    chosen = [scope for scope in SCOPES if named[scope]]
    if len(chosen) > 1:
        raise Refusal(422, f"give only one of {' and '.join(chosen)}; a search can combine them")
    if not chosen:
        return Topic()
    return Topic(chosen[0], _subject(chosen[0], named[chosen[0]]))


def _subject(scope: str, text: str) -> str:
    if scope == "search":
        if query := DreamSearch.parse(_ADDRESS_BEFORE_QUERY.sub("", text)).query_string():
            return query
        # It would find every dream, which is not what its writer meant.
        raise Refusal(422, "give a query string of /dreams/, such as q=ants&field=cs", "search")
    if scope == "field":
        if not (found := _FIELD.fullmatch(text.lower())):
            raise Refusal(422, "give an arXiv category such as cs.CL", "field")
        archive, part = found.groups()
        return f"{archive}.{part.upper() if len(part) == 2 else part}" if part else archive
    if scope == "dream":
        if dream := find_dream(text):
            return dream.public_id
    elif user := find_user(text):
        return user.registrant_id
    raise Refusal(404, f"there is no such {scope}", scope)
