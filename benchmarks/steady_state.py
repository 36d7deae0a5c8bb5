"""Make a filled registry look as if real ideas had come in evenly, and been matched, for a year.

Each dream takes the vector and words of a real idea, and that idea's shortlist after as many days
of real papers as the dream is old. The registry holds ten such days. A paper enters a full list of
k out of n with the chance k/n, so among older dreams about 10/age keep the ten-day list, and
the others get one that only a very close paper can enter. That gives the true number of new pairs
on average.
"""

import copy
import json
import pickle
import random
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from django.db import connection

from benchmarks.filling import PAPERS, YEAR
from benchmarks.matching_rows import PAPERS_A_DAY
from dreams.models import Dream
from matching.engine.texts import Idea
from matching.engine.words import rare_terms
from matching.indexing import indexed_through
from matching.matcher import Matcher, local_matcher
from matching.retrieval import DEPTHS, Batch, Shortlist, offer, pack_terms
from matching.vectors import paper_batches

_IDEAS = 300
_DAYS_HELD = PAPERS // PAPERS_A_DAY
_CLOSED = 0
_APPLY = """
    UPDATE matching_dreamembedding AS held SET vector = idea.vector, terms = idea.terms
    FROM given JOIN idea ON idea.number = given.idea WHERE held.dream_id = given.dream;
    UPDATE matching_search AS held SET shortlist = list.shortlist, protocol_id = {protocol}
    FROM given JOIN list USING (idea, days) WHERE held.dream_id = given.dream;
    UPDATE matching_pair SET protocol_id = {protocol} WHERE protocol_id <> {protocol}
"""


@dataclass(frozen=True)
class Material:
    ideas: list[Idea]
    batch: Batch
    # By the days of papers met, then by idea.
    shortlists: dict[int, list[Shortlist]]

    def number_of(self, seq: int) -> int:
        return seq % len(self.ideas)


def material(matcher: Matcher, data: str, scratch: str) -> Material:
    """Made once for all sizes."""
    path = Path(scratch, "material")
    if not path.exists():
        path.write_bytes(pickle.dumps(_make_material(matcher, Path(data))))
    found: Material = pickle.loads(path.read_bytes())
    return found


def _make_material(matcher: Matcher, data: Path) -> Material:
    files = sorted((data / "ideas").glob("*.jsonl"))
    rows = [json.loads(line) for path in files for line in path.read_bytes().splitlines()]
    chosen = random.Random(0).sample(rows, _IDEAS)
    ideas = [Idea(**{field.name: row[field.name] for field in fields(Idea)}) for row in chosen]
    terms = [pack_terms(rare_terms(idea.text)) for idea in ideas]
    batch = Batch(np.arange(_IDEAS), np.zeros(_IDEAS), matcher.local.idea_vectors(ideas), terms)
    first, *rest = paper_batches(matcher.model, indexed_through(matcher))
    papers = sum(rest, first)
    growing: list[Shortlist] = [{} for _ in ideas]
    by_days = {}
    days = np.array_split(np.random.default_rng(0).permutation(len(papers.ids)), _DAYS_HELD)
    for number, day in enumerate(days, 1):
        offer(batch, growing, papers.take(day), matcher.local.RETRIEVAL_FLOOR)
        by_days[number] = copy.deepcopy(growing)
    by_days[_CLOSED] = [_closed(shortlist, int(papers.ids[0])) for shortlist in growing]
    for shortlists in by_days.values():
        for shortlist, full in zip(shortlists, growing, strict=True):
            shortlist |= {name.replace("after", "before"): lane for name, lane in full.items()}
    return Material(ideas, batch, by_days)


def _closed(shortlist: Shortlist, paper: int) -> Shortlist:
    return shortlist | {
        f"{lane} after": [[1.1, paper]] * DEPTHS[lane] for lane in ("meaning", "words")
    }


def prepare(data: str, scratch: str) -> None:
    matcher, chance = Matcher(local_matcher()), random.Random(0)
    made = material(matcher, data, scratch)
    newest_first = list(Dream.objects.order_by("-pk").values_list("pk", flat=True))

    def days_met(place: int) -> int:
        age = 1 + YEAR.days * place // len(newest_first)
        return min(age, _DAYS_HELD) if chance.random() < (_DAYS_HELD + 1) / (age + 1) else _CLOSED

    tables = {
        "idea (number int, vector vector, terms bytea)": [
            (number, str(vector.tolist()), made.batch.terms[number])
            for number, vector in enumerate(made.batch.vectors)
        ],
        "list (idea int, days int, shortlist jsonb)": [
            (number, days, json.dumps(shortlist))
            for days, shortlists in made.shortlists.items()
            for number, shortlist in enumerate(shortlists)
        ],
        "given (dream bigint, idea int, days int)": [
            (seq, made.number_of(seq), days_met(place)) for place, seq in enumerate(newest_first)
        ],
    }
    with connection.cursor() as cursor:
        for definition, rows in tables.items():
            cursor.execute(f"CREATE TEMPORARY TABLE {definition}")
            with cursor.copy(f"COPY {definition.split()[0]} FROM STDIN") as stream:
                for row in rows:
                    stream.write_row(row)
        cursor.execute(_APPLY.format(protocol=matcher.protocol.pk))
        cursor.execute("VACUUM ANALYZE matching_dreamembedding, matching_search")
