import pytest

from dreams.ownership import withdraw
from matching.catalogue import finding
from matching.catalogue.finding import find
from matching.catalogue.search import DreamSearch
from registry.operations.redaction import redact
from tests.matching.catalogue.support import embed, register, register_run, twins, verdict


def pages(query, limit, between=lambda: None, **options):
    seen, cursor = [], None
    while True:
        found = find(DreamSearch.parse(query), limit, cursor, **options)
        seen += found.seqs
        if (cursor := found.cursor) is None:
            return seen
        assert len(found.seqs) == limit
        between()


def test_a_title_ranks_above_a_passing_mention(owner):
    titled = register(owner, "They cool slowly.", title="Kilns")
    passing = register(owner, "Caches age.", mechanism="As kilns do.")
    assert pages("q=kiln", 5) == [titled.pk, passing.pk]
    assert pages("q=kiln", 5, newest_first=True) == [passing.pk, titled.pk]


@pytest.mark.parametrize("limit", [1, 3, 4])
def test_ranked_pages_miss_and_repeat_nothing_while_dreams_arrive(owner, monkeypatch, limit):
    monkeypatch.setattr(finding, "RANKED_TOGETHER", 4)
    texts = [{"connection": f"Idea {n}: " + "kiln " * (1 + n * 7 % 5)} for n in range(12)]
    held, later = [dream.pk for dream in register_run(owner, texts)], iter(range(100))
    seen = pages("q=kiln", limit, lambda: owner.dream(f"Later kiln {next(later)}"))
    assert sorted(seen) == held != seen[::-1]


@pytest.mark.parametrize("query", ["", "q=kiln", "q=kilns+cool&by=meaning", "open=1"])
def test_a_family_shows_once_over_all_pages(owner, query):
    dreams = register_run(owner, [{"connection": f"Kilns cool, take {n}."} for n in range(12)])
    embed()
    first, other, *copies = dreams
    twins(first, *copies)
    assert sorted(pages(query, 1, fold=True)) == [first.pk, other.pk]
    counts = find(DreamSearch.parse(query), 5, fold=True).near_duplicates
    assert counts == {first.pk: 10, other.pk: 0}
    assert sorted(pages(query, 5)) == [dream.pk for dream in dreams]


@pytest.mark.parametrize("query", ["", "q=kiln&", "q=kilns+cool&by=meaning&"])
def test_a_copy_stands_in_for_an_original_that_is_not_found_or_is_gone(owner, query):
    arms = ["near", "far", "far", "far"]
    texts = [{"connection": f"Kilns cool, take {n}.", "arm": arm} for n, arm in enumerate(arms)]
    original, second, third, fourth = register_run(owner, texts)
    embed()
    twins(original, second, third, fourth)
    assert pages(f"{query}arm=far", 5, fold=True) == [second.pk]
    verdict(original, same_idea=False, contradicts=True, own_work=True)
    verdict(fourth, same_idea=False, contradicts=True)
    assert pages(f"{query}outcome=refuted", 5, fold=True) == [fourth.pk]
    redact(original.public_id, "legal")
    withdraw(owner.user, second, "Wrong.")
    shown = pages(query, 5, fold=True)
    assert third.pk in shown and fourth.pk not in shown
