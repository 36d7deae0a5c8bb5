"""All outbound HTTP: bounded in time and size, never redirected, and obeying the offline switch."""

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
from django.conf import settings

from common.errors import RegistryError


class Unreachable(RegistryError):
    """No usable reply came. A later try may get one."""


class TimedOut(Unreachable):
    """The host took the request, but did not finish its answer in time."""


class TooLarge(Unreachable):
    """The reply is longer than the caller allows."""


class Offline(Unreachable):
    """REGISTRY_OFFLINE forbids the call."""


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


def may_call(url: str) -> bool:
    return not settings.REGISTRY_OFFLINE or is_loopback(url)


@cache
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def fetch(
    url: str,
    *,
    seconds: float,
    max_bytes: int,
    method: str = "GET",
    params: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    content: bytes | None = None,
) -> Reply:
    """Return the reply, whatever its status. `seconds` bounds the whole call."""
    if not may_call(url):
        raise Offline(f"{url} was not called: REGISTRY_OFFLINE allows only loopback addresses")
    deadline = time.monotonic() + seconds
    sent_headers = {
        "User-Agent": f"dream-registry (+{settings.REGISTRY_URL})",
        # A compressed reply could swell far past max_bytes in a single chunk.
        "Accept-Encoding": "identity",
        **(headers or {}),
    }
    outcome: Future[Reply] = Future()

    def call() -> None:
        try:
            with (
                httpx.Client(
                    timeout=seconds, verify=tls_context(), trust_env=not is_loopback(url)
                ) as client,
                client.stream(
                    method, url, params=params, headers=sent_headers, content=content
                ) as response,
            ):
                body = bytearray()
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > max_bytes:
                        raise TooLarge(f"{url} sent more than {max_bytes:,} bytes")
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
        raise TimedOut(f"{url} did not answer within {seconds:g} seconds") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        raise Unreachable(f"{url} could not be reached: {error}") from None
