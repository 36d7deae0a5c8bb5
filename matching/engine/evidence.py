"""What a reader is shown of a pair: the sentences that correspond, and the rare words shared."""

from typing import Any

from .reading import Dream, Paper
from .words import RARE_WEIGHT, weight

MOST_QUOTES = 4
MOST_TERMS = 10


def quotes(dream: Dream, paper: Paper) -> list[dict[str, Any]]:
    """Sentences of the claim, each beside its closest one in the abstract. The closest first."""
    if not paper.abstract.sentences:
        return []
    cosines = dream.claim.sentence_vectors @ paper.abstract.sentence_vectors.T
    return [
        {
            "dream": dream.claim.sentences[row],
            "paper": paper.abstract.sentences[cosines[row].argmax()],
            "similarity": round(float(cosines[row].max()), 3),
        }
        for row in (-cosines.max(axis=1)).argsort(kind="stable")[:MOST_QUOTES]
    ]


def shared_terms(dream: Dream, paper: Paper) -> list[str]:
    """Rare words in both texts, as the dream spells them. The rarest first."""
    in_paper = {word.stem for word in paper.whole.words}
    shared = {word.stem: word.text for word in dream.whole.words if word.stem in in_paper}
    rare = [stem for stem in shared if weight(stem) >= RARE_WEIGHT]
    return [shared[stem] for stem in sorted(rare, key=weight, reverse=True)[:MOST_TERMS]]
