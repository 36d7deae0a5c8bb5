"""What the matcher compares, and how it cuts texts into pieces."""

import re
from dataclasses import dataclass

# The default model reads 256 tokens. `_PIECE` nearly always counts more than its tokenizer does.
PASSAGE_PIECES = 240
_PIECE = re.compile(r"[A-Za-z]{1,6}|\S")
_BREAK = re.compile(r"""[.!?]["')\]”’]*\s+|[。！？]|\n\s*\n|\n(?=\s*(?:[-*•]|\d+[.)])\s)""")  # noqa: RUF001
_NOT_AN_END = re.compile(
    r"(?:\b(?:e\.g|i\.e|et al|vs|cf|figs?|eqs?|refs?|sec|approx|resp|ca|w\.r\.t|a\.k\.a|i\.i\.d"
    r"|u\.s|dr|prof)|(?:^|(?<!fig)(?<!eq)[:;.]\s+)\d{1,2})\.\s+$",
    re.IGNORECASE,
)
_PLAIN_LOWER_CASE_WORD = re.compile(r"[a-z]+(?![\w-])")


@dataclass(frozen=True)
class Idea:
    """The four texts of a dream."""

    connection: str
    title: str = ""
    mechanism: str = ""
    testable_implication: str = ""

    @property
    def text(self) -> str:
        """Every field, as paragraphs."""
        fields = (self.title, self.connection, self.mechanism, self.testable_implication)
        return "\n\n".join(field for field in fields if field.strip())


@dataclass(frozen=True)
class Article:
    """What is known of a paper without fetching it."""

    title: str
    abstract: str

    @property
    def text(self) -> str:
        return f"{self.title}. {self.abstract}"


def sentences(text: str) -> list[str]:
    """The sentences of `text`, each a verbatim substring so that it can be quoted."""
    found = []
    start = 0
    for mark in _BREAK.finditer(text):
        end = mark.end()
        if mark.group().count("\n") < 2 and (
            _NOT_AN_END.search(text[max(start, end - 24) : end])
            or _PLAIN_LOWER_CASE_WORD.match(text, end)
        ):
            continue
        found.append(text[start:end].strip())
        start = end
    found.append(text[start:].strip())
    return [sentence for sentence in found if any(map(str.isalnum, sentence))]


def passages(text: str) -> list[str]:
    """All of `text`, in runs of whole sentences short enough for a model to read to the end."""
    found: list[str] = []
    room = 0
    for sentence in sentences(text):
        starts = [piece.start() for piece in _PIECE.finditer(sentence)]
        if len(starts) <= room:
            found[-1] += " " + sentence
            room -= len(starts)
            continue
        cuts = starts[::PASSAGE_PIECES]
        found += [sentence[a:b] for a, b in zip(cuts, [*cuts[1:], None], strict=True)]
        room = -len(starts) % PASSAGE_PIECES
    return found
