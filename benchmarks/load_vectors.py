"""Store ready-made vectors as those of the papers held, in place of hours of embedding.

    python benchmarks/load_vectors.py CORPUS VECTORS

VECTORS has a NumPy file for each file of CORPUS, row for row, from the default model. They serve
retrieval only: assessing reads each text itself. Use a home that is kept for benchmarks.
"""

import gzip
import json
import os
import sys
from pathlib import Path

import django
import numpy as np


def load(corpus: Path, vectors: Path) -> None:
    from matching.engine.embedding import unit
    from matching.engine.texts import Article
    from matching.engine.words import rare_terms
    from matching.matcher import Matcher, local_matcher
    from matching.models import PaperEmbedding
    from matching.retrieval import pack_terms
    from papers.models import Paper

    model = Matcher(local_matcher()).model
    months = zip(sorted(corpus.glob("*.jsonl.gz")), sorted(vectors.glob("*.npy")), strict=True)
    for texts, matrix in months:
        with gzip.open(texts, "rt", encoding="utf-8") as lines:
            ids = [json.loads(line)["id"] for line in lines]
        by_id = dict(zip(ids, unit(np.load(matrix).astype(np.float32)), strict=True))
        rows = [
            PaperEmbedding(
                paper=paper,
                model=model,
                change=paper.change,
                vector=by_id[paper.arxiv_id],
                terms=pack_terms(rare_terms(Article(paper.title, paper.abstract).text)),
            )
            for paper in Paper.objects.filter(arxiv_id__in=ids)
        ]
        PaperEmbedding.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["paper", "model"], update_fields=["vector"]
        )
        print(f"{texts.name}: {len(rows)} vectors", flush=True)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "registry.settings")
    django.setup()
    from django.conf import settings

    from registry.services.postgres import Postgres

    with Postgres(settings.HOME).in_use():
        load(*map(Path, sys.argv[1:]))
