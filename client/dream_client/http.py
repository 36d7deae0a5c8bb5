"""The client's outbound HTTP: bounded in time and size, and never redirected."""

import ipaddress
import ssl
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

import httpx

from dream_client.errors import ClientError


class Unreachable(ClientError):
    """No usable reply came. The request may still have arrived."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: httpx.Headers
    body: bytes


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Http:
    def __init__(self, *, offline: bool) -> None:
        self._offline = offline
        self._clients: dict[bool, httpx.Client] = {}

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def check_allowed(self, url: str) -> None:
        if self._offline and not is_loopback(url):
            raise Unreachable(f"{url} was not called: REGISTRY_OFFLINE allows only loopback")

    def _client(self, loopback: bool) -> httpx.Client:
        if loopback not in self._clients:
            self._clients[loopback] = httpx.Client(
                verify=_tls_context(),
                # A proxy's loopback is not ours.
                trust_env=not loopback,
                # A compressed reply could swell far past its limit in a single chunk.
                headers={"User-Agent": "dream-client", "Accept-Encoding": "identity"},
            )
        return self._clients[loopback]

    def fetch(
        self,
        url: str,
        *,
        seconds: float,
        max_bytes: int,
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
    ) -> Reply:
        """GET, or POST `content`. Returns the reply whatever its status."""
        self.check_allowed(url)
        deadline = time.monotonic() + seconds
        outcome: Future[Reply] = Future()

        def call() -> None:
            method = "GET" if content is None else "POST"
            try:
                with self._client(is_loopback(url)).stream(
                    method, url, headers=headers, content=content, timeout=seconds
                ) as response:
                    body = bytearray()
                    for chunk in response.iter_raw():
                        body += chunk
                        if len(body) > max_bytes:
                            raise Unreachable(f"{url} sent more than {max_bytes:,} bytes")
                        if time.monotonic() > deadline:
                            raise TimeoutError
                outcome.set_result(Reply(response.status_code, response.headers, bytes(body)))
            except Exception as error:
                outcome.set_exception(error)

        # Socket time-outs restart with every byte, so only waiting from outside bounds a trickle.
        threading.Thread(target=call, daemon=True).start()
        try:
            return outcome.result(timeout=seconds)
        except (TimeoutError, httpx.TimeoutException):
            raise Unreachable(f"{url} did not answer within {seconds:g} seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
            raise Unreachable(f"{url} could not be reached: {error}") from None
