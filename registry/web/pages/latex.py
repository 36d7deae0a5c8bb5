"""Any text as LaTeX that compiles with no package, runs no command, and balances its braces."""

import re
import unicodedata

from registry.web.pages.mathml import mathml
from registry.web.pages.prose import pieces_of

# BibTeX counts a brace even after a backslash, so braces are spelt out.
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_"},
    **{"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}"},
    **{"^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "@": "{@}"},
    **{"\u2013": "--", "\u2014": "---", "\u2018": "`", "\u2019": "'", "“": "``", "”": "''"},
    **{"\u2010": "-", "\u2212": "$-$", "\u00d7": r"$\times$", "→": r"$\to$", "±": r"$\pm$"},
    **{"≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$", "°": r"$^\circ$", "£": r"\pounds{}"},
    **{"ß": r"{\ss}", "ø": r"{\o}", "Ø": r"{\O}", "ł": r"{\l}", "Ł": r"{\L}", "æ": r"{\ae}"},
}
_ACCENTS = {
    **{"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u"},
    **{"\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c"},
}
_GREEK = re.findall(
    r"\w+",
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
)
_SIGNS |= {
    # Unicode spells it "lamda".
    unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mbd', 'md')}"
    ): f"$\\{name}$"
    for name in _GREEK
}

_SYMBOL = rf"\\(?:{'|'.join(_GREEK)}|varepsilon|varphi|ell|infty|partial|nabla)(?![A-Za-z])"
_OPERATOR = r"\\(?:log|exp|min|max|sum|times|cdot|pm|leq?|geq?|neq|approx|sim|to|in)(?![A-Za-z])"
_ATOM = rf"(?:[A-Za-z0-9 +=<>()\[\]|,./*!-]|{_SYMBOL}|{_OPERATOR})"
_GROUP = rf"\{{{_ATOM}+\}}"
_ARGUMENT = rf"(?:[A-Za-z0-9*]|{_SYMBOL}|{_GROUP})"
_SCRIPTS = rf"(?:_{_ARGUMENT}(?:\^{_ARGUMENT})?|\^{_ARGUMENT}(?:_{_ARGUMENT})?)(?! *[_^])"
_PLAIN_FORMULA = re.compile(
    rf"(?:(?:{_ATOM}|\\(?:sqrt|mathcal|mathbf|mathrm|hat|bar|frac{_GROUP}){_GROUP})(?:{_SCRIPTS})?)+"
)


def to_latex(text: str) -> str:
    """A plain formula stays one. A character that pdfLaTeX cannot print becomes its number."""
    written = []
    for piece in pieces_of(" ".join(text.split())):
        if piece.tex and _PLAIN_FORMULA.fullmatch(piece.tex) and mathml(piece.tex):
            written.append(f"${piece.tex}$")
        else:
            written += map(_letter, unicodedata.normalize("NFC", piece.typed))
    return "".join(written)


def is_printable(text: str) -> bool:
    """Whether most of it survives `to_latex`."""
    return to_latex(text).count("{[U+") * 4 <= len(text)


def _letter(char: str) -> str:
    if char in _SIGNS:
        return _SIGNS[char]
    if " " <= char <= "~":
        return char
    base, *marks = list(unicodedata.normalize("NFD", char))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"{{\\{_ACCENTS[marks[0]]}{{{base}}}}}"
    if (plain := unicodedata.normalize("NFKC", char)) != char:
        return "".join(map(_letter, plain))
    return f"{{[U+{ord(char):04X}]}}"
