"""A search of the dreams, as the list's address, the API and a subscription state it."""

from collections.abc import Collection, Mapping
from datetime import UTC, date, datetime, time
from typing import Literal, Self
from urllib.parse import parse_qsl, urlencode

from django.db.models import Max, Min, Q, QuerySet
from pydantic import Field, ValidationError

from common.errors import Refusal
from dream_client.content import DreamId, ShortText, explain
from dreams.filters import DreamFilter
from dreams.models import Dream
from matching.catalogue import meanings, outcomes, words
from matching.engine.embedding import Vectors
from matching.models import Twin
from matching.outcomes import Outcome

_LABELS = {
    "since": "received since",
    "until": "received until",
    "idea": "near-duplicates of",
}


class DreamSearch(DreamFilter):
    q: ShortText | None = Field(None, description="Words, a description, or a dream's id.")
    by: Literal["words", "meaning"] = Field("words", description="How `q` is read.")
    field: ShortText | None = Field(None, description="An arXiv category or archive: cs.CL, cs.")
    outcome: Outcome | Literal["hit"] | None = Field(None, description="`hit` is either kind.")
    open: bool = Field(False, description="Only dreams that no work states or refutes.")
    since: date | None = Field(None, description="Received on this UTC day or later.")
    until: date | None = Field(None, description="Received on this UTC day or earlier.")
    idea: DreamId | None = Field(None, description="This dream and its near-duplicates.")

    @classmethod
    def parse(cls, query: str | Mapping[str, object]) -> Self:
        """From a query string or its values. Blank and unknown ones are ignored."""
        given = dict(parse_qsl(query.removeprefix("?"))) if isinstance(query, str) else query
        try:
            return cls.model_validate(
                {name: value for name, value in given.items() if str(value).strip()}
            )
        except ValidationError as error:
            raise Refusal(400, explain(error)) from None

    def parameters(self) -> dict[str, str]:
        """Those that choose dreams, in a fixed order."""
        given = self.model_dump(include=set(DreamSearch.model_fields), exclude_defaults=True)
        if not self.q:
            given.pop("by", None)
        return {
            name: str(int(value) if isinstance(value, bool) else value)
            for name, value in sorted(given.items(), key=lambda item: (item[0] != "q", item[0]))
            if value != ""
        }

    def query_string(self) -> str:
        """Equal for equal searches."""
        return urlencode(self.parameters())

    def labels(self) -> dict[str, str]:
        """Each condition in words, by parameter."""
        labels = {}
        for name, value in self.parameters().items():
            label = self.by if name == "q" else _LABELS.get(name, name.replace("_", " "))
            if isinstance(flag := getattr(self, name), bool):
                value = "yes" if flag else "no"
            elif name == "outcome":
                value = value.replace("_", " ")
            labels[name] = "still open" if name == "open" else f"{label}: {value}"
        labels.pop("by", None)
        return labels

    def __str__(self) -> str:
        return "; ".join(self.labels().values()) or "all dreams"

    @property
    def is_by_meaning(self) -> bool:
        return bool(self.q and self.by == "meaning" and not words.ids_in(self.q))

    def matching(self, seqs: Collection[int]) -> set[int]:
        """Those of these dreams that the search finds, near-duplicates too."""
        if (vector := self.meaning()) is not None:
            return self.by_outcome(meanings.close_to(vector, self.filtered().filter(pk__in=seqs)))
        dreams = self.with_words().filter(pk__in=seqs)
        return self.by_outcome(set(dreams.values_list("pk", flat=True)))

    def meaning(self) -> Vectors | None:
        """None where words decide: by choice, or since meaning is unavailable."""
        return meanings.meaning_of(self.q or "") if self.is_by_meaning else None

    def with_words(self) -> QuerySet[Dream]:
        return self.filtered(self.q or "")

    def filtered(self, text: str = "") -> QuerySet[Dream]:
        """All that SQL can say, with `text` in place of `q`. `by_outcome` has the last word."""
        dreams, joined = self.apply(Dream.objects.all()), ["pk"]
        if text:
            dreams = dreams.filter(words.holding(text))
            joined += [] if words.ids_in(text) else ["words__dream"]
        if self.field:
            in_field = Q(search__field=self.field)
            if "." not in self.field:
                in_field |= Q(search__field__startswith=f"{self.field}.")
            # A field is drawn from the text, so it goes with the text.
            dreams = dreams.filter(in_field, redacted_at=None)
            joined.append("search__dream")
        if self.since or self.until:
            dreams = _received_between(dreams, self.since, self.until, joined)
        if self.idea:
            dreams = dreams.filter(pk__in=_family_of(self.idea))
        if self.outcome:
            dreams = dreams.filter(outcomes.may_have(self.outcome))
        if self.open:
            dreams = dreams.filter(control=False, withdrawn_at=None).exclude(connection="")
        return dreams

    def by_outcome(self, seqs: Collection[int]) -> set[int]:
        if self.outcome and seqs:
            seqs = outcomes.having(self.outcome, seqs)
        if self.open and seqs:
            seqs = outcomes.still_open(seqs)
        return set(seqs)


def _received_between(
    dreams: QuerySet[Dream], since: date | None, until: date | None, joined: list[str]
) -> QuerySet[Dream]:
    start = datetime.combine(since or date.min, time.min, UTC)
    dated = Q(received__range=(start, datetime.combine(until or date.max, time.max, UTC)))
    # The planner takes dates to be scattered, and would read every newer row of each joined table.
    ends = Dream.objects.filter(dated).aggregate(a=Min("pk", default=0), b=Max("pk", default=-1))
    for name in joined:
        dated &= Q(**{f"{name}__gte": ends["a"], f"{name}__lte": ends["b"]})
    return dreams.filter(dated)


def _family_of(public_id: str) -> list[int]:
    # The dreams that resemble a redacted one would give its text away.
    dream = Dream.objects.filter(public_id=public_id, redacted_at=None)
    named = dream.values_list("pk", "twin__original_id")
    originals = [seq if original is None else original for seq, original in named]
    return [*originals, *Twin.objects.filter(original__in=originals).values_list("pk", flat=True)]
