"""Each parser, the error by which it may refuse, and real inputs to start from."""

import io
import json
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dream_client import ots
from dream_client.importers import CannotImport, read_path
from dream_client.notes import Note, TreeHead, VerifierKey
from dream_client.privacy import find_risks
from dream_client.receipt import Receipt
from dream_client.record import Malformed, Record
from dream_client.verify import verify_ots, verify_receipt
from matching.authorship import shared_author
from matching.engine.texts import passages, sentences
from matching.judge.prompt import Undecided, read_answer
from matching.mentions import find_mentions
from papers.formats.atom import parse_feed
from papers.formats.documents import read_html
from papers.formats.kaggle import parse_line
from papers.formats.oai import parse_page
from tests.client.proofs.support import MemoryLog

_SUFFIXES = (".md", ".json", ".jsonl", ".csv")
_LONGEST_SEED = 6000


@dataclass(frozen=True)
class Target:
    parse: Callable[[bytes], object]
    refusal: type[Exception] | tuple[()]
    # Given the folder of real test data.
    seeds: Callable[[Path], Iterable[bytes]]

    def attempt(self, data: bytes) -> None:
        with suppress(self.refusal):
            self.parse(data)


@cache
def _log() -> MemoryLog:
    log: MemoryLog = MemoryLog(3).sign().anchor()
    return log


def _files(pattern: str) -> Callable[[Path], Iterable[bytes]]:
    return lambda data: (path.read_bytes() for path in sorted(data.glob(pattern)))


def _lines(pattern: str) -> Callable[[Path], Iterable[bytes]]:
    return lambda data: (line for file in _files(pattern)(data) for line in file.splitlines()[:10])


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _proof(data: bytes) -> None:
    verify_ots(data, io.BytesIO(b"x"), _log().headers)
    ots.write_file(ots.read_file(data).timestamp)


def _receipt(data: bytes) -> None:
    receipt = Receipt.parse(data)
    if verify_receipt(receipt, _log().headers).status == "valid":
        assert receipt.entry == _log().receipt(1).entry, "a changed entry was found valid"


def _note(data: bytes) -> None:
    for parse in (Note.parse, TreeHead.parse, VerifierKey.parse):
        with suppress(Malformed):
            parse(_text(data))


def _dream_file(data: bytes) -> None:
    """The first byte chooses the file's name."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a" + _SUFFIXES[sum(data[:1]) % len(_SUFFIXES)])
        path.write_bytes(data[1:])
        read_path(path)


def _dream_files(data: Path) -> Iterable[bytes]:
    yield b'\x03title,connection,arm\nA,"b, c",near\n'
    for path in sorted([*data.glob("daemons/*/input/**/*"), *data.glob("ideas/*")]):
        if path.suffix in _SUFFIXES:
            content = path.read_bytes()
            if path.suffix == ".jsonl":
                content = content.splitlines()[0]
            if len(content) < _LONGEST_SEED:
                yield bytes([_SUFFIXES.index(path.suffix)]) + content


def _prose(data: bytes) -> None:
    text = _text(data)
    assert all(sentence in text for sentence in sentences(text)), "a quote is not verbatim"
    passages(text)
    find_mentions(text, [text], "dreams.example")
    find_risks({"connection": text})
    shared_author([text[:30]], text)


_ANSWER = {"same_topic": True, "same_mechanism": False, "contradicts": False, "quote": "A b."}
_CITATION = b"As in drm7kilnaf5c-\ngjb7 (https://dreams.example/dreams/), e.g. by J. Doe. Next."

TARGETS = {
    "proof": Target(_proof, Malformed, _files("timestamps/proofs/**/*.ots")),
    "receipt": Target(_receipt, Malformed, lambda _: [_log().receipt(1).to_bytes()]),
    "entry": Target(Record.parse, Malformed, lambda _: [_log().receipt(1).entry]),
    "note": Target(_note, (), _files("timestamps/signed-note/*-*.*")),
    "dream_file": Target(_dream_file, CannotImport, _dream_files),
    "oai": Target(parse_page, ValueError, _files("arxiv/responses/oai/[eg]*")),
    "atom": Target(parse_feed, ValueError, _files("arxiv/responses/atom/[ei]*")),
    "kaggle": Target(lambda data: parse_line(_text(data)), ValueError, _lines("arxiv/*/kaggle/*")),
    "html": Target(read_html, ValueError, _files("arxiv/responses/web/*.html")),
    "judge": Target(
        lambda data: read_answer(_text(data)), Undecided, lambda _: [json.dumps(_ANSWER).encode()]
    ),
    "prose": Target(_prose, (), lambda data: [_CITATION, *_lines("ideas/si*")(data)]),
}
