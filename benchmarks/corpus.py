"""The real test corpus, with the vectors that come with it."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from matching.engine.embedding import Vectors, unit


def papers_with_vectors(data: Path) -> Iterator[tuple[dict[str, Any], Vectors]]:
    """Newest month first."""
    for path in sorted((data / "arxiv" / "corpus").glob("*.jsonl.gz"), reverse=True):
        vectors = np.load(data / "arxiv" / "vectors" / path.name.replace(".jsonl.gz", ".npy"))
        with gzip.open(path, "rt") as lines:
            yield from zip(map(json.loads, lines), unit(vectors.astype(np.float32)), strict=True)
