"""Shared by the importers' tests: the samples, and what an export would send."""

import json
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

from dream_client.content import TEXT_FIELDS
from dream_client.importers import CannotImport, Draft, Export, read_path

DATA = Path(__file__).resolve().parents[4] / "shared" / "data"
DAEMONS = [
    "ai-scientist-v1",
    "ai-scientist-v2",
    "anima",
    "daydreamd-morning",
    "daydreamd-registry",
    "daydreamer",
    "vault-daydream",
]
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the samples in ../shared/data are not part of the repository"
)


def sample(name: str) -> Path:
    return DATA / "daemons" / name / "input"


def expected(name: str) -> Any:
    return json.loads((DATA / "daemons" / name / "expected.json").read_text("utf-8"))


def copy_sample(name: str, to: Path) -> Path:
    for path in sample(name).rglob("*"):
        if path.is_file():
            copy = to / path.relative_to(sample(name))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    return to


def write(path: Path, content: object) -> Path:
    """Text and bytes as they are, anything else as JSON."""
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text("utf-8")
    assert old in text
    write(path, text.replace(old, new))


def drafts(export: Export) -> list[Draft]:
    return [dream for night in export.nights for dream in night.dreams]


def dreams(path: Path) -> list[dict[str, Any]]:
    return [dream.content.filled() for dream in drafts(read_path(path))]


def keys(path: Path) -> list[str]:
    return [night.key for night in read_path(path).nights]


def summary(export: Export) -> dict[str, Any]:
    """The shape of a sample's expected.json."""
    contents = [dream.content.filled() for dream in drafts(export)]
    texts = [{k: v for k, v in content.items() if k in TEXT_FIELDS} for content in contents]
    counts: Counter[str] = Counter()
    for night in export.nights:
        counts.update(night.details.filled().get("counts", {}))
    return {"dreams": texts} | ({"run": dict(counts)} if counts else {})


def sent(export: Export) -> str:
    runs = [[n.details.filled(), [d.content.filled() for d in n.dreams]] for n in export.nights]
    return json.dumps(runs).lower()


def refusal(path: Path) -> str:
    with pytest.raises(CannotImport) as raised:
        read_path(path)
    return str(raised.value)
