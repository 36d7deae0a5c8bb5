from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from matching.controls import drawing, mirror
from matching.controls.recipe import NEIGHBOURS, Source, lot, make_decoys
from matching.engine.embedding import unit
from matching.engine.texts import Idea
from matching.retrieval import Batch


def sources(count, area=0):
    """Any two of one area have a cosine of a half."""
    made = []
    for number in range(count):
        vector, name = np.zeros(64), f"{area}-{number}"
        vector[[area, 4 + 20 * area + number]] = 1
        parts = (f"{part} {name}" for part in ("connection", "title", "mechanism", "implication"))
        made.append(Source(name, Idea(*parts), unit(vector)))
    return made


def test_a_lot_is_the_start_of_a_sha256():
    # printf 'a\nb' | sha256sum
    assert lot("a", "b") == 0x7E18F737311B / 2**48


@given(st.text(st.characters(codec="utf-8")), st.randoms())
def test_each_part_comes_from_another_dream_of_the_area(seed, random):
    dreams = [*sources(12), *sources(4, area=1)]
    decoys = make_decoys(dreams, seed, each=2)
    assert {decoy.stands_for for decoy in decoys} == {dream.id for dream in dreams}
    for decoy in decoys:
        first, second, third = decoy.donors
        assert len({decoy.stands_for, *decoy.donors}) == 4
        assert {id[0] for id in decoy.donors} == {decoy.stands_for[0]}
        parts = (
            f"connection {first}",
            f"title {first}",
            f"mechanism {second}",
            f"implication {third}",
        )
        assert decoy.idea == Idea(*parts)
    assert set(make_decoys(random.sample(dreams, len(dreams)), seed, each=2)) == set(decoys)


def test_seeds_spread_over_the_nearest_neighbours():
    dreams = sources(15)
    drawn = {make_decoys(dreams[:1], str(n), donors=dreams)[0].donors[1] for n in range(100)}
    assert len(drawn) == NEIGHBOURS


def test_near_duplicates_are_one_donor_and_none_for_their_original():
    dreams = sources(3)
    copies = [replace(dream, id=f"copy of {dream.id}") for dream in dreams]
    assert make_decoys(dreams + copies, "seed") == []
    named = [replace(dream, cluster="one") for dream in sources(6)]
    assert make_decoys(named, "seed") == []


def test_a_decoy_has_the_parts_of_its_dream_and_a_connection_alone_gets_none():
    bare, short, *others = sources(6)
    bare = replace(bare, idea=Idea("A connection.", title="And its title"))
    short = replace(short, idea=Idea("A connection.", mechanism="A mechanism."))
    decoys = {decoy.stands_for: decoy for decoy in make_decoys([bare, short, *others], "seed")}
    assert bare.id not in decoys
    assert decoys[short.id].idea.title == decoys[short.id].idea.testable_implication == ""
    assert not {bare.id, short.id} & {id for one in others for id in decoys[one.id].donors}


def test_the_sample_grows_with_the_logarithm_of_the_registry():
    tickets = [drawing.Ticket(n, f"drm{n}", n, n + 1, b"root") for n in range(1, 100_001)]
    sampled = [ticket.number for ticket in tickets if ticket.sampled]
    assert sampled[:1000] == list(range(1, 1001))
    assert 5400 < len(sampled) < 5800


@given(st.lists(st.integers(0, 30)), st.integers(0, 30), st.integers(0, 5))
def test_a_window_has_the_nearest_papers_and_as_many_on_each_side(dates, date, margin):
    times = np.array(dates, float)
    sides = mirror.window(np.arange(len(dates)), times, date, after=date + margin)
    earlier = sorted((time for time in dates if time <= date), reverse=True)
    later = sorted(time for time in dates if time > date + margin)
    count = min(len(earlier), len(later))
    assert sorted(times[sides.before], reverse=True) == earlier[:count]
    assert sorted(times[sides.after]) == later[:count]


def test_the_same_papers_are_retrieved_on_either_side():
    random = np.random.default_rng(1)
    vectors = unit(random.normal(1, 1, (41, 16)))
    idea = Batch(np.array([0]), np.array([1e9]), vectors[:1], [b""])
    # Paper n + 40 is paper n over again. Those past 80 are the idea itself, outside the window.
    both = np.concatenate([vectors[1:], vectors[1:], vectors[[0] * 5]])
    papers = Batch(np.arange(85), np.arange(85.0), both, [b""] * 85)
    sides = mirror.window(papers.ids, papers.times, 39.5)
    [(before, after)] = mirror.reflect(idea, [papers], sides, 0.4)
    assert 6 <= len(before) < 40
    assert [paper + 40 for paper in before] == after
