"""Safe XML parsing for arXiv's replies."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

# One control character in one abstract would otherwise make its whole page unreadable, for ever.
_CONTROL = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    "|&#0*(?:[0-8]|1[124-9]|2[0-9]|3[01]);|&#x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]);"
)


def parse_xml(body: bytes, root_tag: str, kind: str) -> Element:
    text = _CONTROL.sub(" ", body.decode("utf-8-sig", errors="replace")).strip()
    try:
        root: Element = fromstring(text)
    except (ParseError, ValueError):
        raise ValueError(f"not {kind}, or cut short; it begins {text[:60]!r}") from None
    if root.tag != root_tag:
        raise ValueError(f"not {kind}; it begins {text[:60]!r}")
    return root
