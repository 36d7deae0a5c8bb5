"""The dreams closest to a reader's own work. Its text may be unpublished, and is kept nowhere."""

from matching.catalogue.finding import Found, find, find_closest
from matching.catalogue.meanings import meaning_of
from matching.catalogue.search import DreamSearch
from matching.engine.words import content_words, weight

_RAREST_WORDS = 12
_LONGEST_WORD = 30


def closest(text: str, search: DreamSearch, limit: int) -> Found:
    """By meaning; where that is unavailable, by the text's rarest words."""
    if (vector := meaning_of(text)) is not None:
        return find_closest(search, vector, limit, fold=True)
    weights = {place[0].lower(): weight(stem) for stem, place in content_words(text)}
    rarest = sorted(weights, key=weights.__getitem__, reverse=True)[:_RAREST_WORDS]
    if not (any_of := " or ".join(word[:_LONGEST_WORD] for word in rarest)):
        return Found("words")
    return find(search.model_copy(update={"q": any_of, "by": "words"}), limit, fold=True)
