"""Word stems, weighted by how rare they are in a fixed table of arXiv abstracts."""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

FREQUENCIES = Path(__file__).with_name("word_frequencies.tsv")
# The table leaves out stems found in fewer abstracts than this; they all count as this rare.
LEAST_COUNT = 20
# The weight of a stem that one abstract in fifty holds.
RARE_WEIGHT = math.log(50)

_WORD = re.compile(r"[^\W\d_][^\W_]+")
_FUNCTION_WORDS = frozenset(
    """
    about above across after again against all along already also although always am among an and
    another any are around as at be because been before being below between both but by can cannot
    could did do does doing done down during each eg either else etc even ever every few for from
    further had has have having he hence her here him his how however ie if in instead into is it
    its itself just least less like ll many may me might more moreover most much must my neither
    never no none nor not now of off often on once one only onto or other others otherwise our out
    over own per perhaps rather same several shall she should since so some something still such
    than that the their them themselves then there thereby therefore these they this those though
    through thus to too toward towards under until up upon us use used uses using ve very via was
    we well were what when where whereas whether which while who whom whose why will with within
    without would yet you your
    """.split()  # noqa: SIM905
)
_BRITISH = re.compile(r"(?<=\w{3}[iy])s(?=(?:e|ed|es|er|ers|ing|ation|ations)$)|(?<=\w{3}o)u(?=r)")
_PLURAL = re.compile(r"(?<=\w\w[^sui])s$")
_ENDING = re.compile(
    r"(?<=\w{4})(?:ization|ability|ically|ation|ative|ating|ated|ator|ment|ness|ical|able|ate"
    r"|ity|itie|ion|ive|ly|al|ic|er)$|(?<=\w{3})(?:ing|ed)$"
)
_TAIL = re.compile(r"(?<=\w{3})(?:ie|[eiy])$|(?<=\w\w([bdglmnprt]))\1$")


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """A lower-case word without its commonest endings. The table is keyed by these."""
    word = _PLURAL.sub("", _BRITISH.sub(lambda m: "z" if m.group() == "s" else "", word))
    return _TAIL.sub("", _ENDING.sub("", word)).removesuffix("iz") or word


def content_words(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """The stem and the place of each word in `text` that carries meaning."""
    for place in _WORD.finditer(text):
        word = unicodedata.normalize("NFKC", place.group()).lower()
        if word not in _FUNCTION_WORDS:
            yield stem(word), place


def weight(term: str) -> float:
    """A stem's inverse document frequency: near 1 for `model`, about 8.5 for the rarest."""
    total, counts = _frequencies()
    return math.log(total / counts.get(term, LEAST_COUNT))


def terms(text: str) -> dict[str, float]:
    """Each stem in `text`, with its weight."""
    return {term: weight(term) for term, _ in content_words(text)}


def rare_terms(text: str) -> dict[str, float]:
    """The stems in `text` that at most one abstract in fifty holds, with their weights."""
    return {term: value for term, value in terms(text).items() if value >= RARE_WEIGHT}


def settings() -> list[object]:
    """What stems and weights depend on, for the protocol's hash."""
    patterns = (_WORD, _BRITISH, _PLURAL, _ENDING, _TAIL)
    return [LEAST_COUNT, _frequencies(), sorted(_FUNCTION_WORDS), *(p.pattern for p in patterns)]


@cache
def _frequencies() -> tuple[int, dict[str, int]]:
    rows = (line.split("\t") for line in FREQUENCIES.read_text(encoding="utf-8").splitlines())
    counts = {term: int(count) for term, count in rows}
    return counts.pop("*"), counts
