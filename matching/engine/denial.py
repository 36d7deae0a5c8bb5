"""Signs that an abstract denies what a dream says.

Embeddings put a claim and its negation side by side, so this reads the wording. It errs towards
seeing a denial: that only sends a pair to a reviewer instead of marking it.
"""

import re

import numpy as np

from .reading import Reading, Word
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
    | (?:hypothesis|idea|proposal|claim|conjecture|prediction|explanation|this|it)\ (?:\w+\ )?
        (?:is|was|proves?|proved|to\ be)\ (?:wrong|false|incorrect|rejected|untenable|ruled\ out)
    | (?:hypothesis|idea|proposal|prediction|this\ \w+|it)\ (?:fails|failed|backfire[sd])
    | the\ (?:opposite|reverse)\ (?:is|was|holds|effect) | (?:find|found|show)\ the\ opposite
    | (?:it|they)\ (?:does|do|did|can)\ ?not(?=[.:;])
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
# Wording that is a complaint about earlier work when it opens an abstract, and a finding later.
_SETBACK = re.compile(
    r"\b(?:worse(?:n\w*)?|underperform\w*|ineffective|uncorrelated|unrelated to|unaffected"
    r"|indistinguishable from|at chance|useless)\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"\b(?:not(?! only| just| merely)|no|never|neither|nor|cannot|unable|fail(?:s|ed)? to)\b"
    r"|n['’]t\b",  # noqa: RUF001
    re.IGNORECASE,
)
# Other ways for a text to say that something is absent.
_ABSENCE = re.compile(
    r"\b(?:without|rather than|instead of|stops?|prevents?|avoids?|lacks?|only|free|unlike)\b",
    re.IGNORECASE,
)
# "Needs no labels" and "so that it cannot spread" praise a method.
_HARMLESS = re.compile(
    r"\b(?:need|requir|necessary|rel(?:y|ies)\b|so that|no (?:loss|extra|additional|further|new))",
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
# Words in context at least this close are taken to speak of the same thing.
SAME_THING = 0.6
# A negation reaches this many content words.
NEGATION_REACH = 3


def denial(dream: Reading, claim: Reading, title: Reading, abstract: Reading) -> str | None:
    """The paper's first sentence that seems to go against the dream, if any does."""
    if not (claim.sentences and abstract.sentences):
        return None
    # What comes before the abstract reaches the claim is background, and is often negative.
    closeness = (claim.sentence_vectors @ abstract.sentence_vectors.T).max(axis=0)
    reached = int(np.argmax(closeness >= 0.9 * closeness.max()))
    said = " ".join(dream.sentences).lower()
    for paper, background in ((abstract, reached), (title, 0)):
        opposed = _opposed_sentences(dream, paper)
        for number, sentence in enumerate(paper.sentences):
            cues = _REFUTATION.findall(sentence)
            if number >= background:
                cues += _SETBACK.findall(sentence)
            if any(cue.lower() not in said for cue in cues) or (
                number >= background and number in opposed
            ):
                return sentence
    return None


def _opposed_sentences(dream: Reading, paper: Reading) -> set[int]:
    """The paper's sentences that negate or reverse a word which they share with the dream."""
    if not (dream.words and paper.words):
        return set()
    cosines = paper.word_vectors @ dream.word_vectors.T
    negated_in_dream, negated_in_paper = _negated(dream), _negated(paper)
    found = set()
    for here, there in enumerate(cosines.argmax(axis=1).tolist()):
        word, twin = paper.words[here], dream.words[there]
        if cosines[here, there] < SAME_THING:
            continue
        denies = here in negated_in_paper and not _says_no(dream, twin)
        affirms = there in negated_in_dream and not _says_no(paper, word) and word.stem == twin.stem
        if denies or affirms or _reversed(paper, here, dream, there):
            found.add(word.sentence)
    return found


def _negated(text: Reading) -> set[int]:
    """The positions of the words that closely follow a negation."""
    found: set[int] = set()
    for number, sentence in enumerate(text.sentences):
        for negation in _NEGATION.finditer(sentence):
            before = _CLAUSE_END.split(sentence[: negation.start()])[-1]
            clause = _CLAUSE_END.split(sentence[negation.start() :])[0]
            if _HARMLESS.search(before + clause):
                continue
            span = range(negation.end(), negation.start() + len(clause))
            inside = [
                n
                for n, word in enumerate(text.words)
                if word.sentence == number and word.start in span
            ]
            found.update(inside[:NEGATION_REACH])
    return found


def _says_no(text: Reading, word: Word) -> bool:
    before = text.sentences[word.sentence][: word.start]
    return bool(_NEGATION.search(before) or _ABSENCE.search(_CLAUSE_END.split(before)[-1]))


def _reversed(paper: Reading, here: int, dream: Reading, there: int) -> bool:
    """Whether one word says up and the other down, of the same thing."""
    pair = {paper.words[here].stem, dream.words[there].stem}
    if not (pair & _UP and pair & _DOWN):
        return False
    following = (
        {word.stem for word in text.words[n + 1 : n + 3]}
        for text, n in ((paper, here), (dream, there))
    )
    return bool(set.intersection(*following))
