"""Dreams that their owner said no to, or cut. A no holds for every registry and account."""

from collections.abc import Iterable
from pathlib import Path

from dream_client.files import write_private


class Declines:
    """One empty file for each of a dream's names, so that writers need no lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has(self, names: Iterable[str]) -> bool:
        return any((self._folder / name).exists() for name in names)

    def add(self, names: Iterable[str]) -> None:
        for name in names:
            if not self.has([name]):
                write_private(self._folder / name, b"")
