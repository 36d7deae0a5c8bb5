"""A user's or a paper's text as HTML: formulas become MathML, and all else stays text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape

from registry.web.pages.mathml import MAX_FORMULA_CHARS, mathml

# Bounds the work that one text can cause.
_MAX_FORMULAS = 100
_UP_TO = f"{{1,{MAX_FORMULA_CHARS}}}?"
_OPENING = re.compile(r"\\[\\$]|\\[(\[]|\$")
_FORMULA = re.compile(
    rf"\$\$(?P<block>[^$]{_UP_TO})\$\$"
    rf"|\$(?!\s)(?P<inline>(?:\\.|[^$\\]){_UP_TO})(?<!\s)\$"
    rf"|\\\((?P<round>.{_UP_TO})\\\)"
    rf"|\\\[(?P<square>.{_UP_TO})\\\]",
    re.DOTALL,
)
_TEX_SIGN = re.compile(r"[\\^_={]")
_AMOUNT = re.compile(r"\.?[0-9]")
_WORD = re.compile(r"\s[A-Za-z]{2}")
_CUT_SHORT = re.compile(r"\w[-\u2013/,;:+(]\Z")


@dataclass(frozen=True)
class Piece:
    typed: str
    # None for plain text.
    tex: str | None = None
    block: bool = False


def pieces_of(text: str) -> Iterator[Piece]:
    """Their `typed` parts add up to the text."""
    done = position = 0
    for _ in range(_MAX_FORMULAS * 4):
        if not (opening := _OPENING.search(text, position)):
            break
        position = opening.end()
        found = _FORMULA.match(text, opening.start())
        if found and found.lastgroup and _is_mathematics(found, found[found.lastgroup]):
            yield Piece(text[done : found.start()])
            yield Piece(found[0], found[found.lastgroup], found.lastgroup in ("block", "square"))
            done = position = found.end()
    yield Piece(text[done:])


def _is_mathematics(found: re.Match[str], tex: str) -> bool:
    """Not "$5 and $20", "$5-$20", "$HOME/$USER", or Markdown's escaped brackets."""
    has_sign = bool(_TEX_SIGN.search(tex))
    if "\n\n" in tex or (found["square"] and not has_sign):
        return False
    if not found["inline"]:
        return True
    following = found.string[found.end() : found.end() + 1]
    if _AMOUNT.match(tex) and "\\" not in tex and (following.isdigit() or _WORD.search(tex)):
        return has_sign and not following.isdigit()
    return not (following.isalnum() and _CUT_SHORT.search(tex))


def shortened(text: str, limit: int) -> str:
    """Cut between words, and never inside a formula."""
    text, kept = " ".join(text.split()), ""
    if len(text) <= limit:
        return text
    for piece in pieces_of(text[: limit + MAX_FORMULA_CHARS]):
        if len(kept) + len(piece.typed) >= limit:
            room = piece.typed[: limit - len(kept)]
            if piece.tex is None or not kept:
                kept += room.rpartition(" ")[0] or room[:-1]
            break
        kept += piece.typed
    return kept.rstrip(" ,;:.") + "…"


def as_html(text: str, marked: Iterable[str] = ()) -> str:
    """`marked` are passages to highlight."""
    marks = [False] * len(text)
    for passage in marked:
        if (start := text.find(passage)) >= 0:
            marks[start : start + len(passage)] = [True] * len(passage)
    html, position, formulas = [], 0, 0
    for piece in pieces_of(text):
        formulas += piece.tex is not None
        shown = piece.tex and formulas <= _MAX_FORMULAS and mathml(piece.tex, piece.block)
        end = position + len(piece.typed)
        if shown:
            html.append(_marked(shown, marks[position]))
        else:
            html += _runs(piece.typed, marks[position:end])
        position = end
    return "".join(html).replace("</mark><mark>", "")


def _runs(text: str, marks: list[bool]) -> Iterator[str]:
    while text:
        other = not marks[0]
        length = marks.index(other) if other in marks else len(text)
        yield _marked(escape(text[:length]), marks[0])
        text, marks = text[length:], marks[length:]


def _marked(html: str, is_marked: bool) -> str:
    return f"<mark>{html}</mark>" if is_marked else html
