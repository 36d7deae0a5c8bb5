"""Bitcoin block headers: what one must satisfy, and where to get it."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Protocol

DEFAULT_HEADER_SOURCES = ("https://blockstream.info/api", "https://mempool.space/api")
CONFIRMATIONS = 6
# A miner's clock may be this far behind, so a block proves no earlier moment.
BLOCK_TIME_SLACK = timedelta(hours=2)

_EASIEST_TARGET = {"mainnet": 0xFFFF << 208, "regtest": 0x7FFFFF << 232}
# A header chooses its own target, so a forged one could be cheap. Each floor lies well below
# the real difficulty from that height and that time on. Both count, since a header does not
# hold its height and a forger picks the height too.
_MAINNET_FLOORS = (
    (125_000, datetime(2011, 6, 1, tzinfo=UTC), 10**5),
    (280_000, datetime(2014, 2, 1, tzinfo=UTC), 10**9),
    (340_000, datetime(2015, 2, 1, tzinfo=UTC), 3 * 10**10),
    (505_000, datetime(2018, 2, 1, tzinfo=UTC), 10**12),
    (720_000, datetime(2022, 2, 1, tzinfo=UTC), 10**13),
)


class HeaderUnavailable(Exception):
    """No trustworthy header could be had. That says nothing against the proof."""


class TooFewConfirmations(HeaderUnavailable):
    """The block is too new to rely on."""


@dataclass(frozen=True)
class Header:
    raw: bytes

    @classmethod
    def from_hex(cls, text: object) -> "Header":
        if not isinstance(text, str) or not re.fullmatch("[0-9a-fA-F]{160}", text.strip()):
            raise HeaderUnavailable("a block header must be 160 hexadecimal digits")
        return cls(bytes.fromhex(text.strip()))

    @property
    def merkle_root(self) -> bytes:
        return self.raw[36:68]

    @property
    def time(self) -> datetime:
        return datetime.fromtimestamp(int.from_bytes(self.raw[68:72], "little"), UTC)

    @property
    def block_hash(self) -> str:
        """As explorers show it."""
        return hashlib.sha256(hashlib.sha256(self.raw).digest()).digest()[::-1].hex()

    def check_work(self, height: int, network: str) -> None:
        bits = int.from_bytes(self.raw[72:76], "little")
        target = ((bits & 0x7FFFFF) << (8 * (bits >> 24))) >> 24
        easiest = _EASIEST_TARGET[network]
        if network == "mainnet":
            floors = [f for at, since, f in _MAINNET_FLOORS if height >= at or self.time >= since]
            easiest //= max(floors, default=1)
        if bits & 0x800000 or not 0 < target <= easiest:
            raise HeaderUnavailable(f"the header of block {height} is too easy for {network}")
        if int(self.block_hash, 16) > target:
            raise HeaderUnavailable(f"the header of block {height} lacks its proof of work")


class HeaderSource(Protocol):
    network: str

    def header(self, height: int) -> Header:
        """A header whose work has been checked. Raises HeaderUnavailable."""


class KnownHeaders:
    """Headers that the caller vouches for: nothing is fetched, no confirmations are counted."""

    def __init__(self, headers: Mapping[int, Header], network: str) -> None:
        self._headers = headers
        self.network = network

    @classmethod
    def from_file(cls, path: Path, network: str) -> "KnownHeaders":
        try:
            listed = json.loads(path.read_bytes())
            return cls({int(at): Header.from_hex(raw) for at, raw in listed.items()}, network)
        except (ValueError, AttributeError, RecursionError, HeaderUnavailable) as error:
            raise ValueError(
                f"{path} must be a JSON object from block heights to header hex ({error})"
            ) from None

    def header(self, height: int) -> Header:
        if height not in self._headers:
            raise HeaderUnavailable(f"no header was given for block {height}")
        self._headers[height].check_work(height, self.network)
        return self._headers[height]


class Esplora:
    """Block explorers, all of which must answer and agree.

    `get` returns the text at a URL, or raises HeaderUnavailable.
    """

    def __init__(self, urls: Sequence[str], network: str, get: Callable[[str], str]) -> None:
        self._urls = urls
        self._get = get
        self._tips: dict[str, int] = {}
        self._down: dict[str, str] = {}
        self._headers: dict[int, Header] = {}
        self.network = network

    def header(self, height: int) -> Header:
        if height not in self._headers:
            headers = {self._ask(url, height) for url in self._urls}
            if not headers:
                raise HeaderUnavailable("no header source is set (BITCOIN_HEADERS_URL)")
            if len(headers) > 1:
                raise HeaderUnavailable(f"the header sources disagree about block {height}")
            self._headers[height] = headers.pop()
        return self._headers[height]

    def _ask(self, url: str, height: int) -> Header:
        confirmations = self._tip(url) - height + 1
        if confirmations < 1:
            raise HeaderUnavailable(f"{url} knows no block {height}")
        block_hash = self._text(f"{url}/block-height/{height}", "[0-9a-f]{64}")
        header = Header.from_hex(self._text(f"{url}/block/{block_hash}/header", "[0-9a-f]{160}"))
        if header.block_hash != block_hash:
            raise HeaderUnavailable(f"{url} sent a header that is not that of block {height}")
        header.check_work(height, self.network)
        if confirmations < CONFIRMATIONS:
            raise TooFewConfirmations(
                f"block {height} has {confirmations} of {CONFIRMATIONS} confirmations"
            )
        return header

    def _tip(self, url: str) -> int:
        if url not in self._tips and url not in self._down:
            try:
                self._tips[url] = int(self._text(f"{url}/blocks/tip/height", "[0-9]{1,9}"))
            except HeaderUnavailable as error:
                self._down[url] = str(error)
        if url in self._down:
            raise HeaderUnavailable(self._down[url])
        return self._tips[url]

    def _text(self, url: str, pattern: str) -> str:
        text = self._get(url).strip().lower()
        if not re.fullmatch(pattern, text):
            raise HeaderUnavailable(f"{url} sent something that Esplora would not")
        return text


def header_settings(environment: Mapping[str, str]) -> tuple[str, list[str]]:
    """BITCOIN_NETWORK and the addresses in BITCOIN_HEADERS_URL."""
    network = environment.get("BITCOIN_NETWORK", "").strip().lower() or "mainnet"
    if network not in _EASIEST_TARGET:
        raise ValueError(f"BITCOIN_NETWORK must be mainnet or regtest, not {network!r}")
    listed = environment.get("BITCOIN_HEADERS_URL", "").split(",")
    urls = [url.strip().rstrip("/") for url in listed if url.strip()]
    return network, urls or (list(DEFAULT_HEADER_SOURCES) if network == "mainnet" else [])
