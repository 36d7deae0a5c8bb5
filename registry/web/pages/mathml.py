"""One TeX formula as MathML that can do nothing but show mathematics.

latex2mathml passes on links, styles and raw text, so its tree is written out again here from
allow-lists. Whatever does not fit gives None, and the caller shows the formula as it was typed.
"""

import re
from functools import lru_cache
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MAX_FORMULA_CHARS = 600
_MAX_DEPTH = 24
_MAX_ELEMENTS = 400
# A formula with more symbols may be wider than a phone, so it scrolls, by keyboard too.
_SYMBOLS_THAT_FIT = 22
# A macro of a few lines can expand without end; the others would hide what was typed.
_REFUSED = re.compile(
    r"\\(def|(re)?new(command|environment)|DeclareMathOperator|href|style|class|mathchoice)"
)
# In an abstract a bare % is a percentage, and TeX would drop the rest as a comment.
_BARE_PERCENT = re.compile(r"(?<!\\)%")
_ENTITY = re.compile(r"&#x[0-9A-Fa-f]{1,6};")
_UNKNOWN_COMMAND = re.compile(r"\\[A-Za-z]")

_ELEMENTS = {
    *("mi", "mn", "mo", "mtext", "mspace", "mrow", "mstyle", "mpadded", "mfrac", "msqrt", "mroot"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"),
}
_CHILDREN = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2)
_CHILDREN |= {"msubsup": 3, "munderover": 3}
_SWITCH = re.compile("true|false")
_SMALL_LENGTH = re.compile(r"0|[0-2](\.[0-9]{1,4})?em")
_ATTRIBUTES = {
    **dict.fromkeys(("accent", "accentunder", "displaystyle", "fence", "largeop"), _SWITCH),
    **dict.fromkeys(("movablelimits", "separator", "stretchy", "symmetric"), _SWITCH),
    **dict.fromkeys(("lspace", "rspace", "minsize", "maxsize", "linethickness"), _SMALL_LENGTH),
    "columnalign": re.compile("left|center|right"),
    "form": re.compile("prefix|infix|postfix"),
    "mathvariant": re.compile("[a-z-]{1,24}"),
    "scriptlevel": re.compile("[0-2]"),
}
_SPACE_ATTRIBUTES = {"width": _SMALL_LENGTH}


class _Unfit(Exception):
    pass


@lru_cache(maxsize=4096)
def mathml(tex: str, block: bool = False) -> str | None:
    if len(tex) > MAX_FORMULA_CHARS or _REFUSED.search(tex):
        return None
    display = "block" if block else "inline"
    try:
        root = convert_to_element(_BARE_PERCENT.sub(r"\\%", tex), display=display)
    except Exception:
        # The converter has no common error: bad TeX raises anything, up to RecursionError.
        return None
    elements = list(root.iter())
    symbols = sum(len(_text_of(element)) for element in elements)
    if not symbols or len(elements) > _MAX_ELEMENTS:
        return None
    try:
        inner = "".join(_written(child, depth=1) for child in root)
    except _Unfit:
        return None
    written = f'<math display="{display}" alttext="{escape(tex)}">{inner}</math>'
    spaces = sum(element.tag == "mspace" for element in elements)
    if symbols + 3 * spaces > _SYMBOLS_THAT_FIT:
        return f'<span class="formula {display}" tabindex="0">{written}</span>'
    return written


def _text_of(element: Element) -> str:
    return _ENTITY.sub(lambda found: unescape(found[0]), element.text or "")


def _written(element: Element, depth: int) -> str:
    tag, text = element.tag, _text_of(element)
    if tag not in _ELEMENTS or depth > _MAX_DEPTH or _UNKNOWN_COMMAND.search(text):
        raise _Unfit
    if len(element) != _CHILDREN.get(tag, len(element)):
        raise _Unfit
    allowed = _SPACE_ATTRIBUTES if tag == "mspace" else _ATTRIBUTES
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if name in allowed and allowed[name].fullmatch(value)
    )
    if tag == "mi" and len(text) > 1 and text.isascii() and "mathvariant" not in element.attrib:
        attributes += ' class="function"'
    children = "".join(_written(child, depth + 1) for child in element)
    return f"<{tag}{attributes}>{escape(text)}{children}</{tag}>"
