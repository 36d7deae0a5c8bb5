"""All that the command prints. Files and servers supply the text, so none may steer a terminal."""

import json
import re
import sys
from typing import TextIO

# Controls other than tab and newline, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def harmless(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int = 70) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 3] + "..."


def say(text: str = "", stream: TextIO | None = None, end: str = "\n") -> None:
    stream = stream or sys.stdout
    # A Windows pipe or a C locale cannot carry every character.
    encoding = stream.encoding or "utf-8"
    shown = harmless(text).encode(encoding, "backslashreplace").decode(encoding)
    print(shown, file=stream, end=end, flush=True)


def warn(text: str) -> None:
    say(text.rstrip().replace("\n", "\n  "), sys.stderr)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2).replace("\x7f", "\\u007f"), flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def note_network(network: str) -> None:
    if network != "mainnet":
        say(f"Checked under {network}, a test chain: this proves no real date.")
