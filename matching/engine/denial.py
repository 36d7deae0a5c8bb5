"""Signs that an abstract denies what a dream says.

Embeddings put a claim and its negation side by side, so this reads the wording. It errs towards
seeing a denial: that only sends a pair to a reviewer instead of marking it.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .reading import Dream, Paper, Reading, Word
from .words import stem

# Wording that reports a negative finding, whatever it is about.
_REFUTATION = re.compile(
    r"""\b(?:
      refut(?:e|es|ed|ing) | disprov\w+ | falsified | debunk\w* | myth | contrary\ to
    | (?:argues?|evidence|speaks?)\ against | casts?\ doubt
    | (?:null|negative)\ (?:result|finding)s?
    | (?:we|results?|data|findings?|experiments?)\ (?:\w+\ )?(?:reject|contradict|rules?\ out)
    | (?:no|little|without\ any)\ (?:\w+\ )?(?:evidence|support|benefit|effect|improvement|gain
        |advantage|association|correlation|relationship|link|difference|sign|trace|reduction)s?
    | no\ (?:better|higher|such) | (?:find|found|observed?|see|saw|detect(?:ed)?)\ (?:no|none)
    | (?:not|n't|fail(?:s|ed)?\ to)\ (?:be\ )?(?:support|hold|work|help|replicate|reproduce
        |confirm|borne|occur|happen|materiali[sz]e|the\ case|so\b|true|observed)\w*
    | (?:hypothesis|idea|proposal|claim|conjecture|prediction|explanation|this|it)\ (?:\w+\ ){0,2}
        (?:is|was|proves?|proved|to\ be)\ (?:wrong|false|incorrect|rejected|untenable|ruled\ out)
    | (?:hypothesis|idea|proposal|prediction|this\ \w+|it)\ (?:fails|failed|backfire[sd])
    | the\ (?:opposite|reverse)\ (?:is|was|holds|effect) | (?:find|found|show)\ the\ opposite
    | (?:it|they)\ (?:does|do|did|can)\ ?not(?=[.:;])
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Wording that is harmless as background. Later it is a finding, or holds the claim at arm's length.
_SETBACK = re.compile(
    r"\b(?:worse(?:n\w*)?|underperform\w*|ineffective|uncorrelated|unrelated to|unaffected"
    r"|indistinguishable from|at chance|useless|no more than|cancels the (?:gain|benefit)"
    r"|(?:been|widely|often) (?:proposed|suggested|claimed|hypothesi[sz]ed|believed) that)\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"\b(?:not(?! only| just| merely)|no(?!-)|never|neither|nor|cannot|unable|fail(?:s|ed)? to)\b"
    r"|n['’]t\b",  # noqa: RUF001
    re.IGNORECASE,
)
# Other ways for a text to say that something is absent.
_ABSENCE = re.compile(
    r"\b(?:without|rather than|instead of|stops?|prevents?|avoids?|lacks?|only|free|unlike)\b",
    re.IGNORECASE,
)
# "Needs no labels" and "with no retraining" praise a method.
_HARMLESS = re.compile(
    r"\b(?:need|requir|necessary|rel(?:y|ies)\b|(?:with|until) no\b"
    r"|no (?:loss|extra|additional|further|new))",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;:]|\b(?:but|whereas|while|because|yet)\b")
_UP, _DOWN = (
    frozenset(map(stem, words.split()))
    for words in (
        "increase raise rise higher boost enhance improve promote accelerate faster strengthen "
        "tighten activate amplify lengthen longer larger greater better upregulate attract speed",
        "decrease reduce reduction lower fall drop impair worsen inhibit suppress slow slower "
        "weaken loosen deactivate dampen shorten shorter smaller worse downregulate repel harm",
    )
)
# "A higher rate of infection" is about infection.
_MEASURES = frozenset(map(stem, ("rate", "risk", "level", "incidence", "number", "amount")))
# Words in context at least this close are taken to speak of the same thing.
SAME_THING = 0.6
# A negation reaches this many content words.
NEGATION_REACH = 3
# The abstract has reached the claim at its first sentence this near to the closest one.
REACHED = 0.9


def reports_negative_finding(sentence: str) -> bool:
    return bool(_REFUTATION.search(sentence))


def denial(dream: Dream, paper: Paper) -> str | None:
    """The paper's first sentence that seems to go against the dream, if any does."""
    # What comes before the abstract reaches the claim is background, and is often negative.
    closeness = (dream.claim.sentence_vectors @ paper.abstract.sentence_vectors.T).max(axis=0)
    reached = int(np.argmax(closeness >= REACHED * closeness.max()))
    said = " ".join(dream.whole.sentences).lower()
    for text, background in ((paper.abstract, reached), (paper.title, 0)):
        opposed = _opposed_sentences(dream.whole, text)
        for number, sentence in enumerate(text.sentences):
            cues = _REFUTATION.findall(sentence)
            if number >= background:
                if number in opposed:
                    return sentence
                cues += _SETBACK.findall(sentence)
            # A dream may itself predict a null result.
            if any(cue.lower() not in said for cue in cues):
                return sentence
    return None


def settings() -> list[object]:
    """What a denial depends on, for the protocol's hash."""
    patterns = (_REFUTATION, _SETBACK, _NEGATION, _ABSENCE, _HARMLESS, _CLAUSE_END)
    numbers = (SAME_THING, NEGATION_REACH, REACHED)
    return [*numbers, *map(sorted, (_UP, _DOWN, _MEASURES)), *(each.pattern for each in patterns)]


def _opposed_sentences(dream: Reading, paper: Reading) -> set[int]:
    """The paper's sentences that negate, affirm or reverse something against the dream."""
    alike = paper.word_vectors @ dream.word_vectors.T >= SAME_THING
    opposed = []
    for phrase in _negated_phrases(paper):
        # The dream says this too, and nowhere says no to it.
        shared = [n for n in phrase if alike[n].any()]
        if phrase[0] in shared or len(shared) > 1:
            twins = np.flatnonzero(alike[shared[0]]).tolist()
            if not any(_says_no(dream, dream.words[n]) for n in twins):
                opposed.append(phrase[0])
    for first, *_ in _negated_phrases(dream):
        # The paper has the very word that the dream negates, and nowhere says no to it.
        twins = np.flatnonzero(alike[:, first]).tolist()
        if not any(_says_no(paper, paper.words[n]) for n in twins):
            opposed += [n for n in twins if paper.words[n].stem == dream.words[first].stem]
    stated, found = _directions(dream), _directions(paper)
    for subject, ways in found.items():
        if subject in stated and not ways.keys() & stated[subject].keys():
            opposed += ways.values()
    return {paper.words[n].sentence for n in opposed}


def _negated_phrases(text: Reading) -> Iterator[list[int]]:
    """For each negation, the positions of the words that closely follow it."""
    for number, sentence in enumerate(text.sentences):
        for negation in _NEGATION.finditer(sentence):
            before = _CLAUSE_END.split(sentence[: negation.start()])[-1]
            clause = _CLAUSE_END.split(sentence[negation.start() :])[0]
            span = range(negation.end(), negation.start() + len(clause))
            inside = [
                n
                for n, word in enumerate(text.words)
                if word.sentence == number and word.start in span
            ]
            if inside and not _HARMLESS.search(before + clause):
                yield inside[:NEGATION_REACH]


def _says_no(text: Reading, word: Word) -> bool:
    clause = _CLAUSE_END.split(text.sentences[word.sentence][: word.start])[-1]
    return bool(_NEGATION.search(clause) or _ABSENCE.search(clause))


def _directions(text: Reading) -> dict[str, dict[bool, int]]:
    """For each stem that follows a word of rising (True) or falling, where that word is."""
    found: dict[str, dict[bool, int]] = {}
    telling = [(n, word) for n, word in enumerate(text.words) if word.stem not in _MEASURES]
    for (n, word), (_, subject) in pairwise(telling):
        if word.sentence == subject.sentence and (word.stem in _UP or word.stem in _DOWN):
            found.setdefault(subject.stem, {})[word.stem in _UP] = n
    return found
