"""Take a day of real papers through the product's own stages, in a registry's steady state."""

import json
import resource
import statistics
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from email.utils import format_datetime
from itertools import islice
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil
from django.db.models import Max

from accounts.users import user_with_handle
from benchmarks.corpus import papers_with_vectors
from benchmarks.filling import END, PAPERS
from benchmarks.matching_rows import PAPERS_A_DAY
from benchmarks.steady_state import Material, material
from dream_client.content import DreamContent
from dreams.intake import register_dream
from dreams.models import Dream
from matching import arrivals, assessing, indexing, jobs, searching
from matching.engine import reading
from matching.engine.cores import on_each_core
from matching.engine.embedding import MINILM, Vectors
from matching.engine.texts import Article, Idea
from matching.matcher import Matcher, local_matcher
from matching.models import Pair, PaperEmbedding
from matching.setups import take_up
from papers.importing import Selection, import_paths

_DREAMS_ASSESSED = 150
_IDLE_TURNS = 5


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def run(data: str, scratch: str, embedding_seconds: float) -> dict[str, Any]:
    """Papers that are not embedded within `embedding_seconds` get the corpus's vectors."""
    matcher = Matcher(local_matcher())
    made, file = material(matcher, data, scratch), Path(scratch, "day.jsonl")
    vectors = _write_day(Path(data), file)
    last_pair = Pair.objects.aggregate(last=Max("pk"))["last"]
    take_up(matcher, by_force=True)
    arrivals.index_dreams(matcher, show=False)
    MINILM.embed(["A worker has its model loaded."])

    found: dict[str, Any] = {"import": _seconds(lambda: import_paths([file], Selection(), print))}
    began = time.monotonic()
    found["embedded"] = indexing.index_papers(matcher, show=False, until=began + embedding_seconds)
    found["embedding"] = (time.monotonic() - began) * PAPERS_A_DAY / found["embedded"]
    with mock.patch.object(MINILM, "embed", lambda texts: np.stack([vectors[t] for t in texts])):
        indexing.index_papers(matcher, show=False)
    found["search"] = _seconds(lambda: searching.search(matcher, show=False))
    found |= _through_to_verdicts(matcher, made, last_pair)

    # The catalogue's index is another row's work.
    with mock.patch.object(jobs, "index_meanings"):
        stages = jobs.embed_dreams, jobs.embed_papers, jobs.search, jobs.assess, jobs.conclude
        turns = [sum(map(_seconds, stages)) for _ in range(_IDLE_TURNS)]
        found["idle"] = statistics.median(turns)
        found["first_dream"], found["new_dream"] = map(_time_new_dream, made.ideas[:2])
    found["worker_bytes"] += resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return found


def _write_day(data: Path, file: Path) -> dict[str, Vectors]:
    """The papers that come next in the corpus, dated after every dream. Returns their vectors."""
    day = list(islice(papers_with_vectors(data), PAPERS, PAPERS + PAPERS_A_DAY))
    versions = [{"version": "v1", "created": format_datetime(END + timedelta(days=1), True)}]
    file.write_text("".join(json.dumps(paper | {"versions": versions}) + "\n" for paper, _ in day))
    return {Article(paper["title"], paper["abstract"]).text: vector for paper, vector in day}


def _through_to_verdicts(matcher: Matcher, made: Material, last_pair: int) -> dict[str, float]:
    """From a sample of the dreams. It counts each of the day's papers as read once."""
    new = Pair.objects.filter(pk__gt=last_pair)
    total, seqs = new.count(), sorted(set(new.values_list("dream_id", flat=True)))
    sample = seqs[:: max(1, len(seqs) // _DREAMS_ASSESSED)]
    new.exclude(dream__in=sample).delete()
    for seq in sample:
        idea = made.ideas[made.number_of(seq)]
        # No two are the same text, so that none is spared its reading.
        Dream.objects.filter(pk=seq).update(**asdict(idea) | {"title": f"{idea.title} {seq}"})
    stored = PaperEmbedding.objects.filter(paper__in=new.values("paper")).select_related("paper")
    papers = [
        (Article(row.paper.title, row.paper.abstract), np.asarray(row.vector, np.float32))
        for row in stored
    ]
    memory, sampled = psutil.Process().memory_info().rss, new.count()
    read = _seconds(lambda: on_each_core(lambda known: reading.read_article(*known), papers))
    memory = psutil.Process().memory_info().rss - memory
    rest = _seconds(lambda: assessing.assess(matcher, show=False)) + _seconds(jobs.conclude)
    readings = min(total, PAPERS_A_DAY) / len(papers)
    return {
        "pairs": total,
        "sampled": sampled,
        "verdicts": read * readings + rest * total / sampled,
        "worker_bytes": max(0, memory) * (readings - 1),
    }


def _time_new_dream(idea: Idea) -> float:
    register_dream(user_with_handle("newcomer"), DreamContent(**asdict(idea)))
    return _seconds(jobs.embed_dreams) + _seconds(jobs.search)
