"""Reach Bitcoin without the registry: headers from explorers, paths from calendars."""

import os
from collections.abc import Sequence
from pathlib import Path

from opentimestamps.core.timestamp import Timestamp

from dream_client import ots
from dream_client.bitcoin import (
    Esplora,
    HeaderSource,
    HeaderUnavailable,
    KnownHeaders,
    header_settings,
)
from dream_client.calendars import CALENDAR_HEADERS, MAX_CALENDAR_REPLY_BYTES, may_poll
from dream_client.http import Http, Unreachable
from dream_client.record import Malformed
from dream_client.settings import UsageError
from dream_client.verify import Verification, check_stamp

_SECONDS = 15
_MAX_EXPLORER_BYTES = 1_000
# A proof may name any number of calendars, and each may be slow.
_MOST_POLLS = 8


def header_source(http: Http, headers_file: Path | None = None) -> HeaderSource:
    def get(url: str) -> str:
        try:
            reply = http.fetch(url, seconds=_SECONDS, max_bytes=_MAX_EXPLORER_BYTES)
        except Unreachable as error:
            raise HeaderUnavailable(str(error)) from None
        if reply.status != 200:
            raise HeaderUnavailable(f"{url} answered {reply.status}")
        return reply.body.decode(errors="replace")

    try:
        network, urls = header_settings(os.environ)
        if headers_file:
            return KnownHeaders.from_file(headers_file, network)
    except ValueError as error:
        raise UsageError(str(error)) from None
    except OSError as error:
        raise UsageError(f"{headers_file} cannot be read ({error.strerror})") from None
    return Esplora(urls, network, get)


class Calendars:
    def __init__(self, http: Http, allowed: Sequence[str], headers: HeaderSource) -> None:
        self._http = http
        self._allowed = allowed
        self._headers = headers
        self._down: set[str] = set()
        # Dreams of one night share their stamp.
        self._paths: dict[tuple[str, bytes], Timestamp | None] = {}

    def complete(self, stamp: Timestamp) -> bool:
        """Merge in the first promised path that leads to a real block, if there is one."""
        owed = [(url, node) for url, node in ots.promises(stamp) if may_poll(url, self._allowed)]
        for url, node in owed[:_MOST_POLLS]:
            if (url, node.msg) not in self._paths:
                self._paths[url, node.msg] = self._ask(url, node.msg)
            if (path := self._paths[url, node.msg]) is not None:
                node.merge(path)
                return True
        return False

    def _ask(self, url: str, message: bytes) -> Timestamp | None:
        if url in self._down:
            return None
        try:
            reply = self._http.fetch(
                f"{url}/timestamp/{message.hex()}",
                headers=CALENDAR_HEADERS,
                seconds=_SECONDS,
                max_bytes=MAX_CALENDAR_REPLY_BYTES,
            )
            if reply.status != 200:
                return None
            path = ots.read_reply(reply.body, message)
        except (Unreachable, Malformed, ots.CannotHash):
            self._down.add(url)
            return None
        result = Verification(self._headers.network)
        check_stamp(path, self._headers, result, "The root")
        return path if result.status == "valid" else None
