import numpy as np
import pytest

from matching import retrieval
from matching.engine.embedding import unit
from matching.retrieval import DEPTHS, Batch, offer, pack_terms, papers_in
from tests.matching.examples import ANTS, RESTATES_ANTS


def batch(vectors, times, terms=None, ids=None):
    ids = np.arange(len(vectors)) if ids is None else ids
    packed = [pack_terms(each) for each in terms or [{}] * len(vectors)]
    return Batch(ids, np.array(times, float), unit(np.array(vectors)), packed)


def at_cosine(cosine):
    return [cosine, (1 - cosine**2) ** 0.5]


@pytest.mark.parametrize("batches", [1, 7, 300])
def test_it_equals_exact_search_on_each_side_of_the_date(batches):
    random = np.random.default_rng(0)
    ideas = batch(random.normal(size=(5, 16)), [0.005, 0.1, 0.5, 0.9, 2])
    vectors, times = unit(random.normal(size=(300, 16))), random.random(300)
    shortlists = [{} for _ in ideas.ids]
    for rows in np.array_split(random.permutation(300), batches):
        offer(ideas, shortlists, batch(vectors[rows], times[rows], ids=rows), floor=-1)
    for vector, time, shortlist in zip(ideas.vectors, ideas.times, shortlists, strict=True):
        best = np.argsort(-(vectors @ vector))
        for side, later in (("before", False), ("after", True)):
            exact = [row for row in best if (times[row] > time) == later][: DEPTHS["meaning"]]
            assert [paper for _, paper in shortlist.get(f"meaning {side}", [])] == exact


def test_rare_words_find_a_paper_that_meaning_ranks_low():
    idea, shortlist = batch([[1, 0]], [0], [{"stigmergy": 8, "evict": 6}]), {}
    vectors = [at_cosine(0.7)] * 20 + [at_cosine(0.5)]
    terms = [{"other": 8}] * 20 + [{"stigmergy": 8}]
    offer(idea, [shortlist], batch(vectors, [1] * 21, terms), floor=0.45)
    assert 20 in papers_in(shortlist)
    assert len(papers_in(shortlist)) == DEPTHS["meaning"] + 1


def test_a_crowded_topic_does_not_push_out_a_very_close_paper():
    idea, shortlist = batch([[1, 0]], [0]), {}
    vectors = [at_cosine(0.9)] * 20 + [at_cosine(retrieval.CLOSE_COSINE + 0.01)]
    offer(idea, [shortlist], batch(vectors, [1] * 21), floor=0.45)
    assert 20 in papers_in(shortlist)


def test_a_revised_paper_takes_one_place():
    idea, shortlist = batch([[1, 0]], [0]), {}
    for cosine in (0.6, 0.7):
        offer(idea, [shortlist], batch([at_cosine(cosine)], [1]), floor=0.45)
    assert shortlist == {"meaning after": [[0.7, 0]]}


def test_the_end_of_a_long_field_is_read(world):
    notes = " ".join(f"Note {n}: the kiln was fired and the glaze was logged." for n in range(22))
    dream = world.dream({"connection": f"{notes} {' '.join(ANTS.values())} {RESTATES_ANTS[1]}"})
    only_notes = world.dream({"connection": notes})
    paper = world.paper(RESTATES_ANTS)
    world.match()
    assert [pair.dream for pair in paper.pairs.all()] == [dream]
    assert not only_notes.pairs.exists()


def test_filled_lanes_give_what_one_offer_of_all_papers_gives():
    random = np.random.default_rng(1)

    def texts(count):
        terms = [
            {f"w{n}": random.random() for n in random.integers(30, size=5)} for _ in range(count)
        ]
        return batch(random.normal(size=(count, 4)), random.random(count), terms)

    ideas, papers = texts(20), texts(900)
    at_once, by_days = [{} for _ in ideas.ids], [{} for _ in ideas.ids]
    offer(ideas, at_once, papers, floor=0.4)
    for rows in np.array_split(np.arange(900), 30):
        offer(ideas, by_days, papers.take(rows), floor=0.4)
    assert list(map(papers_in, by_days)) == list(map(papers_in, at_once))
    cosines, overlaps = (
        ideas.vectors @ papers.vectors.T,
        (ideas.words() @ papers.words().T).toarray(),
    )
    for row, shortlist in enumerate(by_days):
        allowed = (cosines[row] >= 0.4) & (papers.times > ideas.times[row])
        for measure, scores, least in (("words", overlaps, 0.1), ("close", cosines, 0.8)):
            best = sorted(scores[row][allowed & (scores[row] >= least)], reverse=True)
            found = [score for score, _ in shortlist.get(f"{measure} after", [])]
            assert found == pytest.approx(best[: DEPTHS[measure]], abs=1e-4)
