"""The product's search, deepened to twenty, beside a plain ORDER BY in PostgreSQL."""

from dataclasses import replace
from unittest import mock

import numpy as np
from pgvector.django import MaxInnerProduct

from benchmarks.steady_state import material
from matching import retrieval
from matching.indexing import indexed_through
from matching.matcher import Matcher, local_matcher
from matching.models import PaperEmbedding
from matching.vectors import paper_batches
from papers.models import Paper

_IDEAS = 40
_DEPTH = 20


def measure(data: str, scratch: str) -> dict[str, float]:
    matcher = Matcher(local_matcher())
    held = list(Paper.objects.order_by("submitted_at").values_list("submitted_at", flat=True))
    # From filters that leave nearly nothing on one side to those that leave nearly all.
    dates = [held[int(place)] for place in np.linspace(100, len(held) - 100, _IDEAS)]
    ideas = material(matcher, data, scratch).batch.take(np.arange(_IDEAS))
    ideas = replace(ideas, times=np.array([date.timestamp() for date in dates]))
    shortlists: list[retrieval.Shortlist] = [{} for _ in dates]
    with mock.patch.dict(retrieval.DEPTHS, meaning=_DEPTH):
        for papers in paper_batches(matcher.model, indexed_through(matcher)):
            retrieval.offer(ideas, shortlists, papers, floor=-1)
    found = wanted = 0
    for vector, date, shortlist in zip(ideas.vectors, dates, shortlists, strict=True):
        nearest = PaperEmbedding.objects.order_by(MaxInnerProduct("vector", vector))
        for side, comparison in (("before", "lte"), ("after", "gt")):
            on_side = nearest.filter(**{f"paper__submitted_at__{comparison}": date})
            exact = set(on_side.values_list("paper_id", flat=True)[:_DEPTH])
            found += len(exact & {paper for _, paper in shortlist.get(f"meaning {side}", [])})
            wanted += len(exact)
    return {"ideas": _IDEAS, "papers": len(held), "recall": found / wanted}
