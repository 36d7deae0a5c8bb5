"""The server's source of block headers."""

from django.conf import settings

from common.http import Unreachable, fetch
from dream_client.bitcoin import Esplora, Header, HeaderSource, HeaderUnavailable
from timestamps.models import Stamp


def header_source(seconds: float | None = None) -> Esplora:
    """For one piece of work: it remembers the chain's tip, and which explorers are down."""

    def get(url: str) -> str:
        try:
            reply = fetch(url, seconds=seconds or settings.OTS_TIMEOUT_SECONDS, max_bytes=1000)
        except Unreachable as error:
            raise HeaderUnavailable(str(error)) from None
        if reply.status != 200:
            raise HeaderUnavailable(f"{url} answered with HTTP {reply.status}")
        return reply.body.decode(errors="replace")

    return Esplora(settings.BITCOIN_HEADERS_URLS, settings.BITCOIN_NETWORK, get)


class CheckedHeaders:
    """The headers that anchoring has checked, and others only from `fallback`."""

    def __init__(self, fallback: HeaderSource | None = None) -> None:
        self._fallback = fallback
        self.network: str = settings.BITCOIN_NETWORK

    def header(self, height: int) -> Header:
        stamps = Stamp.objects.filter(network=self.network, block_height=height)
        if raw := stamps.values_list("block_header", flat=True).first():
            return Header(bytes(raw))
        if self._fallback is None:
            raise HeaderUnavailable("this registry has not checked its header")
        return self._fallback.header(height)
