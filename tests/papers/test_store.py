from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import reduce
from itertools import permutations

import pytest
from django.db import connection

from papers.coverage import Holdings, held
from papers.merging import first_seen, merge
from papers.models import Paper
from papers.store import Stored, store_papers
from papers.versions import version_text
from tests.papers.examples import JUNE, MAY, record

pytestmark = pytest.mark.django_db

LISTED = record(submitted_at=MAY + timedelta(days=2), date_basis="listed")
SECOND = record(abstract="We probe densely.", version=2, versions={"2": JUNE.isoformat()})
NOTICE = record(
    abstract="This paper has been withdrawn",
    version=3,
    versions={"3": JUNE.isoformat()},
    withdrawn=True,
)


def test_only_new_and_changed_papers_get_a_higher_number():
    assert store_papers([record(), record("2405.00002")]) == Stored(2, 0, 0)
    before = dict(Paper.objects.values_list("arxiv_id", "change"))
    assert store_papers([SECOND, record("2405.00002")]) == Stored(0, 1, 1)
    assert store_papers([SECOND, record()]) == Stored(0, 0, 2)
    [changed] = Paper.objects.filter(change__gt=max(before.values()))
    assert (changed.arxiv_id, changed.submitted_at, changed.version) == ("2405.00001", MAY, 2)


def test_a_paper_twice_in_one_batch_is_one_paper():
    assert store_papers([record(), SECOND]).new == 1
    paper = Paper.objects.get()
    assert version_text(paper, 1).abstract == "We probe sparsely."
    assert version_text(paper, 2).submitted_at == JUNE
    assert version_text(paper, 3) is None


def test_the_order_of_arrival_does_not_matter():
    for order in permutations([LISTED, record(), SECOND, NOTICE]):
        paper = reduce(merge, map(first_seen, order))
        assert (paper.abstract, paper.version, paper.withdrawn) == (SECOND.abstract, 2, True)
        assert (paper.submitted_at, paper.date_basis) == (MAY, "v1")
        assert paper.versions == {
            "1": MAY.isoformat(),
            "2": JUNE.isoformat(),
            "3": JUNE.isoformat(),
        }


def test_an_older_version_is_kept_beside_the_newer():
    store_papers([SECOND])
    store_papers([LISTED])
    paper = Paper.objects.get()
    assert paper.abstract == SECOND.abstract
    assert version_text(paper, 1).abstract == LISTED.abstract
    assert version_text(paper, 1).submitted_at == MAY


def test_a_later_version_undoes_a_withdrawal():
    store_papers([record(), NOTICE, record(abstract="Mended.", version=4), NOTICE])
    paper = Paper.objects.get()
    assert (paper.abstract, paper.withdrawn) == ("Mended.", False)


def test_a_poorer_source_erases_nothing():
    store_papers([record(authors="The Example Collaboration", comments="9 pages")])
    assert store_papers([record(), LISTED]) == Stored(0, 0, 2)


def test_control_characters_do_not_reach_the_database():
    store_papers([record(title="\x1b[32mA\x00B\x1b\ud800", abstract="50% of\n  $x$\uffff")])
    assert Paper.objects.values_list("title", "abstract").get() == ("AB", "50% of $x$")


def test_holdings_are_known_without_counting(django_assert_num_queries):
    assert held() == Holdings(0, None, None)
    store_papers([record(), record("2406.00001", submitted_at=JUNE)])
    store_papers([SECOND])
    with django_assert_num_queries(3) as asked:
        assert held() == Holdings(2, MAY, JUNE)
    assert "COUNT(" not in str(asked.captured_queries)


@pytest.mark.django_db(transaction=True)
def test_writers_at_once_store_each_paper_once():
    def write(_):
        try:
            return store_papers(record(f"2405.{number:05}") for number in range(200))
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(write, range(3)), Stored()) == Stored(200, 0, 400)
    assert held().count == 200
