"""Talk to OpenTimestamps calendars. The library's client is unbounded and follows redirects."""

from django.conf import settings
from opentimestamps.core.timestamp import Timestamp

from common.errors import RegistryError
from common.http import Reply, fetch
from dream_client import ots
from dream_client.calendars import CALENDAR_HEADERS, MAX_CALENDAR_REPLY_BYTES, may_poll
from dream_client.record import Malformed

# Real replies hold one attestation. The bound keeps one calendar from crowding out the others.
_MOST_ATTESTATIONS = 2


class BadCalendar(RegistryError):
    """The calendar answered, but with nothing that we can use."""


def submit(calendar: str, digest: bytes) -> Timestamp:
    stamp = _read(_call(f"{calendar}/digest", digest), digest)
    promised = [url for url, _ in ots.promises(stamp)]
    if len(promised) != len(list(stamp.all_attestations())):
        raise BadCalendar("it answered a submission with something other than a promise")
    for url in promised:
        if not may_poll(url, settings.OTS_UPGRADE_HOSTS):
            raise BadCalendar(f"it promised a proof at {url}, which is not in OTS_UPGRADE_HOSTS")
    return stamp


def ask_for_proof(calendar: str, message: bytes) -> Timestamp | None:
    """The path from `message` to a block, not yet checked. None means "not yet"."""
    reply = _call(f"{calendar}/timestamp/{message.hex()}")
    if reply.status == 404:
        return None
    stamp = _read(reply, message)
    if not ots.bitcoin_claims(stamp):
        raise BadCalendar("it sent a proof that leads to no block")
    return stamp


def _call(url: str, content: bytes | None = None) -> Reply:
    return fetch(
        url,
        method="POST" if content else "GET",
        content=content,
        headers=CALENDAR_HEADERS,
        seconds=settings.OTS_TIMEOUT_SECONDS,
        max_bytes=MAX_CALENDAR_REPLY_BYTES,
    )


def _read(reply: Reply, message: bytes) -> Timestamp:
    if reply.status != 200:
        raise BadCalendar(f"it answered with HTTP {reply.status}")
    try:
        stamp = ots.read_reply(reply.body, message)
    except (Malformed, ots.CannotHash) as error:
        raise BadCalendar(f"its reply cannot be read: {error}") from None
    if len(list(stamp.all_attestations())) > _MOST_ATTESTATIONS:
        raise BadCalendar("its reply holds more attestations than a calendar makes")
    return stamp
