"""A load generator that takes little of the CPU which it shares with the server."""

import re
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

CONNECTIONS = 4
_LENGTH = re.compile(rb"\r\ncontent-length: (\d+)", re.IGNORECASE)


class Reader:
    """One connection, kept alive."""

    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        self._host = address.netloc
        self._socket = socket.create_connection((address.hostname, address.port), timeout=120)

    def close(self) -> None:
        self._socket.close()

    def get(self, path: str) -> None:
        self._socket.sendall(f"GET {path} HTTP/1.1\r\nHost: {self._host}\r\n\r\n".encode())
        received = b""
        while b"\r\n\r\n" not in received:
            received += self._receive()
        head, _, body = received.partition(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200") or not (length := _LENGTH.search(head)):
            raise RuntimeError(f"{path} was answered with {head.decode()}")
        left = int(length[1]) - len(body)
        while left:
            left -= len(self._receive())

    def _receive(self) -> bytes:
        if data := self._socket.recv(2**18):
            return data
        raise ConnectionError("the server closed the connection")


def requests_a_second(url: str, paths: Iterator[str], seconds: float) -> float:
    """`paths` is read by several threads, so it must not be a generator."""
    start = time.perf_counter()

    def read(_: int) -> int:
        reader, count = Reader(url), 0
        while time.perf_counter() < start + seconds:
            reader.get(next(paths))
            count += 1
        reader.close()
        return count

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return sum(pool.map(read, range(CONNECTIONS))) / (time.perf_counter() - start)


def seconds_for(url: str, path: str) -> float:
    reader, start = Reader(url), time.perf_counter()
    reader.get(path)
    reader.close()
    return time.perf_counter() - start
