"""Add the decoys to a set, and shortlist papers for each entrant as the registry would."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from django.db.models import F, Q
from numpy.typing import NDArray

from matching import retrieval
from matching.controls import mirror
from matching.controls.recipe import Source, make_decoys
from matching.engine.words import rare_terms
from matching.fields import field_of
from matching.matcher import Matcher
from matching.models import PaperEmbedding
from matching.retrieval import Batch, Shortlist
from matching.vectors import batches
from papers.models import Paper
from scores.backtest.ideas import Dates, Entrant, IdeaSet, clusters

_IDEAS_A_BLOCK = 2000
_PAPERS_A_BLOCK = 5000


@dataclass
class Search:
    """One entrant, and the keys of the papers that it is to be compared with."""

    entrant: Entrant
    vector: NDArray[np.float32]
    # The nearest before the freeze, in the margin, and after it.
    papers: set[int]
    closeness: float | None
    # How many papers each side of the mirror has, and the nearest among them. Not for decoys.
    mirrored: int = 0
    before: list[int] = field(default_factory=list)
    after: list[int] = field(default_factory=list)

    @property
    def all_papers(self) -> set[int]:
        return self.papers.union(self.before, self.after)


def search(matcher: Matcher, ideas: IdeaSet, seed: str, decoys_each: int) -> list[Search]:
    """The set's own ideas in their order, then the decoys."""
    vectors = matcher.local.idea_vectors([each.idea for each in ideas.entrants])
    own = [
        replace(each, cluster=cluster)
        for each, cluster in zip(ideas.entrants, clusters(ideas.entrants, vectors), strict=True)
    ]
    decoys = _decoys(own, vectors, seed, decoys_each)
    entrants = own + decoys
    vectors = np.concatenate([vectors, matcher.local.idea_vectors([one.idea for one in decoys])])
    sides = _mirror_window(matcher, ideas.dates)
    searches: list[Search] = []
    for at in range(0, len(entrants), _IDEAS_A_BLOCK):
        block = slice(at, at + _IDEAS_A_BLOCK)
        searches += _search_block(matcher, entrants[block], vectors[block], ideas.dates, sides)
    labels = {each.id: each.labels for each in own}
    for decoy in decoys:
        decoy.labels = labels[decoy.stands_for]
    return searches


def paper_vectors(matcher: Matcher, keys: Collection[int]) -> dict[int, NDArray[np.float32]]:
    """Not those of papers that have been revised since they were embedded."""
    return {
        key: vector
        for batch in _papers(matcher, Q(paper_id__in=keys, change=F("paper__change")))
        for key, vector in zip(batch.ids.tolist(), batch.vectors, strict=True)
    }


def _decoys(
    own: Sequence[Entrant], vectors: NDArray[np.float32], seed: str, each: int
) -> list[Entrant]:
    by_id = {one.id: one for one in own}
    sources = [
        Source(one.id, one.idea, vector, cluster=one.cluster)
        for one, vector in zip(own, vectors, strict=True)
        if one.kind == "dream"
    ]
    return [
        Entrant(
            id=f"{decoy.stands_for}-decoy-{decoy.number + 1}",
            idea=decoy.idea,
            kind="decoy",
            cluster=by_id[decoy.stands_for].cluster,
            distance=by_id[decoy.stands_for].distance,
            sealed=any(by_id[donor].sealed for donor in decoy.donors if donor),
            stands_for=decoy.stands_for,
            donors=tuple(donor for donor in decoy.donors if donor),
        )
        for decoy in make_decoys(sources, seed, each=each)
    ]


def _mirror_window(matcher: Matcher, dates: Dates) -> mirror.Window:
    rows = PaperEmbedding.objects.filter(model=matcher.model)
    dated = list(rows.values_list("paper_id", "paper__submitted_at"))
    ids = np.array([key for key, _ in dated], dtype=np.int64)
    times = np.array([moment.timestamp() for _, moment in dated])
    return mirror.window(ids, times, dates.frozen.timestamp(), after=dates.start.timestamp())


def _papers(matcher: Matcher, among: Q) -> Iterator[Batch]:
    rows = PaperEmbedding.objects.filter(among, model=matcher.model)
    return batches(
        rows, id="paper_id", time="paper__submitted_at", order="change", size=_PAPERS_A_BLOCK
    )


def _search_block(
    matcher: Matcher,
    entrants: Sequence[Entrant],
    vectors: NDArray[np.float32],
    dates: Dates,
    sides: mirror.Window,
) -> list[Search]:
    floor = matcher.local.RETRIEVAL_FLOOR
    terms = [retrieval.pack_terms(rare_terms(each.idea.text)) for each in entrants]
    times = np.full(len(entrants), dates.frozen.timestamp())
    ideas = Batch(np.arange(len(entrants)), times, vectors, terms)

    outside: list[Shortlist] = [{} for _ in entrants]
    within: list[Shortlist] = [{} for _ in entrants]
    # The margin has places of its own, so that its papers crowd out neither side.
    margin = Q(paper__submitted_at__gt=dates.frozen, paper__submitted_at__lte=dates.start)
    for batch in _papers(matcher, margin):
        retrieval.offer(ideas, within, batch, floor)

    def offered() -> Iterator[Batch]:
        """One reading of the vectors serves the mirror too."""
        for batch in _papers(matcher, ~margin):
            retrieval.offer(ideas, outside, batch, floor)
            yield batch

    reflected = mirror.reflect(ideas, offered(), sides, floor)
    searches = []
    for entrant, vector, around, inside, (before, after) in zip(
        entrants, vectors, outside, within, reflected, strict=True
    ):
        earlier = around.get("meaning before")
        papers = retrieval.papers_in(around) | retrieval.papers_in(inside)
        found = Search(entrant, vector, papers, earlier[0][0] if earlier else None)
        if entrant.kind != "decoy" and (name := _field(retrieval.nearest(around))):
            entrant.labels = {**entrant.labels, "field": name}
        if entrant.kind == "dream":
            found.mirrored, found.before, found.after = sides.papers, before, after
        searches.append(found)
    return searches


def _field(nearest: list[int]) -> str:
    categories = dict(Paper.objects.filter(pk__in=nearest).values_list("pk", "categories"))
    return field_of(categories[paper] for paper in nearest)
