"""The OpenTimestamps calendars, and which addresses named in a proof may be polled."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

DEFAULT_CALENDARS = (
    "https://a.pool.opentimestamps.org",
    "https://b.pool.opentimestamps.org",
    "https://a.pool.eternitywall.com",
    "https://ots.btc.catallaxy.com",
)
DEFAULT_UPGRADE_HOSTS = (
    "https://*.calendar.opentimestamps.org",
    "https://*.calendar.eternitywall.com",
    "https://*.calendar.catallaxy.com",
)
CALENDAR_HEADERS = {"Accept": "application/vnd.opentimestamps.v1"}
MAX_CALENDAR_REPLY_BYTES = 10_000


def may_poll(url: str, allowed: Iterable[str]) -> bool:
    """An allowed item is an address (scheme, host and port must match), or a bare host[:port]."""
    try:
        address = urlsplit(url)
        return address.scheme in ("http", "https") and any(
            _matches(address.scheme, address.hostname or "", address.port, item) for item in allowed
        )
    except ValueError:
        return False


def _matches(scheme: str, host: str, port: int | None, item: str) -> bool:
    pattern = urlsplit(item if "://" in item else f"//{item}")
    any_port = not pattern.scheme and pattern.port is None
    return (
        pattern.scheme in ("", scheme)
        and fnmatchcase(host, pattern.hostname or "")
        and (any_port or pattern.port == port)
    )
