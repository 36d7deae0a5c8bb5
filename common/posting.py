"""POST to an address that a user chose, which must not lead into the operator's own network.

The name is looked up once and the connection is made to the number that was checked, so a name
that changes its answer gains nothing. No proxy is used, no redirect followed and no body read.
"""

import socket
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import httpx
from django.conf import settings

from common.http import Offline, Reply, Unreachable, may_call, tls_context
from common.networks import is_loopback_address, is_public_address

PRIVATE = "the address is private or loopback, and this registry calls only public ones"
_OFFLINE = "this registry is offline, and calls only loopback addresses"
_MOST_ADDRESSES = 3


class Unanswered(Unreachable):
    """The request went out, so the receiver may have acted on it."""


class _Call:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.sent = False
        self._ended = False
        self._sockets: list[socket.socket] = []
        self._lock = threading.Lock()

    def trace(self, event: str, details: Mapping[str, Any]) -> None:
        with self._lock:
            if event == "connection.connect_tcp.complete":
                stream = details["return_value"]
                if self._ended:
                    stream.close()
                    raise TimeoutError
                # A copy, since TLS takes the original over.
                self._sockets.append(stream.get_extra_info("socket").dup())
            elif event == "http11.send_request_headers.started":
                if self._ended:
                    raise TimeoutError
                self.sent = True

    def end(self) -> None:
        """Socket time-outs restart with every byte, so a trickle is cut off from outside."""
        with self._lock:
            self._ended = True
            for connected in self._sockets:
                with connected, suppress(OSError):
                    connected.shutdown(socket.SHUT_RDWR)

    def post(self, url: httpx.URL, headers: Mapping[str, str], content: bytes) -> Reply:
        host = url.raw_host.decode()
        *first, last = numbers = _checked_numbers(host)
        timeout = httpx.Timeout(self.seconds, connect=self.seconds / len(numbers))

        def post_at(number: str) -> Reply:
            with (
                httpx.Client(timeout=timeout, verify=tls_context(), trust_env=False) as client,
                client.stream(
                    "POST",
                    url.copy_with(host=number),
                    headers={"Host": url.netloc.decode(), **headers},
                    content=content,
                    extensions={"sni_hostname": host, "trace": self.trace},
                ) as response,
            ):
                return Reply(response.status_code, response.headers, b"")

        for number in first:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return post_at(number)
        return post_at(last)


def _checked_numbers(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Unreachable("the host's name was not found") from None
    numbers = list(dict.fromkeys(str(place[0]) for *_, place in found))
    if not settings.WEBHOOKS_ALLOW_PRIVATE and not all(map(is_public_address, numbers)):
        raise Unreachable(PRIVATE)
    if settings.REGISTRY_OFFLINE and not all(map(is_loopback_address, numbers)):
        raise Offline(_OFFLINE)
    return numbers[:_MOST_ADDRESSES]


def post(url: str, headers: Mapping[str, str], content: bytes, *, seconds: float) -> Reply:
    """`seconds` bounds the whole call. No error repeats the address, which may hold a secret."""
    if not may_call(url):
        raise Offline(_OFFLINE)
    headers = {"User-Agent": f"dream-registry (+{settings.REGISTRY_URL})", **headers}
    call, outcome = _Call(seconds), Future[Reply]()

    def run() -> None:
        try:
            outcome.set_result(call.post(httpx.URL(url), headers, content))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        return outcome.result(timeout=seconds)
    except (TimeoutError, httpx.TimeoutException):
        problem = f"no answer within {seconds:g} seconds"
    except httpx.ConnectError as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        problem = "its certificate is not trusted" if untrusted else "no connection could be made"
    except (httpx.HTTPError, httpx.InvalidURL, OSError):
        problem = "the connection ended without an HTTP answer"
    finally:
        call.end()
    raise (Unanswered if call.sent else Unreachable)(problem)
