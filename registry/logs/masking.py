"""Take secrets out of a text. Error messages quote addresses, and some addresses are keys."""

import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

MASK = "[hidden]"
# The pages whose address lets its holder act. A test finds them among the routes.
_LINKS = ("sign-in/link", "review/invited", "subscribe/confirm", "subscribe/manage", "unsubscribe")
_SLASH = "(?:/|%2F)+"
_PATTERNS = [
    rf"((?:{'|'.join(_LINKS).replace('/', _SLASH)}){_SLASH})[^\s/'\"<]+",
    r"(dream_)[0-9a-f]{12,}",
    r"(whsec_)[\w+/=-]+",
    r"(Bearer\s+)[^\s'\"]+",
    r"(://)[^/\s]*(?=@)",
    r"((?:password|token|secret|key)=)[^\s&'\"]+",
]
_SECRETS = [re.compile(pattern, re.IGNORECASE) for pattern in _PATTERNS]
# A shorter password may be an ordinary word, which masking would point out.
_SHORTEST = 10


def masked(text: str, known: Iterable[str] = ()) -> str:
    for secret in known:
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, MASK)
    for pattern in _SECRETS:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def passwords_in(*urls: str) -> list[str]:
    """As each is written in its URL, and as it is sent."""
    found = []
    for url in urls:
        try:
            password = urlsplit(url).password or ""
        except ValueError:
            continue
        found += [password, unquote(password)]
    return found
