"""The default embedder beside stock sentence-transformers, on the same abstracts and cores."""

import time
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.corpus import papers_with_vectors
from matching.engine.cores import usable_cores
from matching.engine.embedding import DEFAULT_MODEL, MINILM, unit
from matching.engine.texts import Article

_TEXTS_A_ROUND = 128
_ROUNDS = 2
_EMBEDDED_AGAIN = 16


def compare(data: str) -> dict[str, float]:
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(usable_cores())
    papers = islice(papers_with_vectors(Path(data)), _ROUNDS * _TEXTS_A_ROUND)
    texts = [Article(paper["title"], paper["abstract"]).text for paper, _ in papers]
    model = SentenceTransformer(DEFAULT_MODEL, device="cpu")
    embedders = {"ours": MINILM.embed, "stock": model.encode}
    seconds = dict.fromkeys(embedders, 0.0)
    vectors: dict[str, list[np.ndarray]] = {name: [] for name in embedders}
    for embed in embedders.values():
        embed(texts[:4])
    # In turns, so that a change in the machine's load falls on both.
    for start in range(0, len(texts), _TEXTS_A_ROUND):
        for name, embed in embedders.items():
            began = time.perf_counter()
            vectors[name].append(embed(texts[start : start + _TEXTS_A_ROUND]))
            seconds[name] += time.perf_counter() - began
    ours, stock = (unit(np.vstack(vectors[name])) for name in embedders)
    alone = np.vstack([MINILM.embed([text]) for text in texts[:_EMBEDDED_AGAIN]])
    return {
        "texts": len(texts),
        **{name: len(texts) / seconds[name] for name in embedders},
        "cosine": float((ours * stock).sum(axis=1).mean()),
        "moved": int((alone != vectors["ours"][0][:_EMBEDDED_AGAIN]).any(axis=1).sum()),
    }
