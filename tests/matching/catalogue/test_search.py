import contextlib
from datetime import timedelta
from itertools import product
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.errors import Refusal
from dreams.models import Dream
from dreams.ownership import withdraw
from matching.catalogue.chance import random_dream
from matching.catalogue.facets import facets
from matching.catalogue.finding import find
from matching.catalogue.search import DreamSearch
from matching.models import Pair, Search
from matching.outcomes import HITS, Outcome
from matching.standing import shown_pairs, standings
from registry.operations.redaction import redact
from tests.matching.catalogue.support import (
    ABOUT_KILNS,
    KILNS,
    WHALES,
    embed,
    pair,
    register,
    register_run,
    seal,
    twins,
    verdict,
)
from timestamps.anchoring import anchor
from timestamps.publishing import checkpoint


def found(**query):
    """The list and a saved search must agree."""
    search = DreamSearch.parse(urlencode(query))
    seqs = search.matching(list(Dream.objects.values_list("pk", flat=True)))
    assert set(find(search, 500).seqs) == seqs
    return set(Dream.objects.filter(pk__in=seqs))


def test_text_is_found_from_its_reveal_until_its_redaction(owner):
    dream, reveal = seal(owner, KILNS)
    register(owner, **WHALES)
    embed()
    assert found(q="kiln") == found(q=ABOUT_KILNS, by="meaning") == set()
    assert found(q=f"see https://dreams.example/dreams/{dream.public_id.upper()}/") == {dream}
    reveal()
    assert found(q="cooling kiln") == {dream}
    embed()
    assert found(q=ABOUT_KILNS, by="meaning") == {dream}
    redact(dream.public_id, "legal")
    embed()
    assert found(q="kiln") == found(q=ABOUT_KILNS, by="meaning") == set()


def test_words_are_read_as_in_a_web_search(owner):
    kilns, whales = register(owner, **KILNS), register(owner, **WHALES)
    odd = register(owner, "If a <threshold and b> c.", testable_implication="An encoder/decoder.")
    assert found(q="kilns or whales") == {kilns, whales}
    assert found(q='"software forks"') == found(q="kilns or whales -caches") - {kilns} == {whales}
    assert found(q='"forks software"') == found(q="kilns whales") == found(q="the") == set()
    assert found(q="threshold") == found(q="decoder") == found(q="encoder/decoder") == {odd}
    assert found(q="'); DROP TABLE x; -- \\ %s :* & | !(") == set()


@pytest.mark.parametrize("rule", ["-" * 80, "- " * 80, "|-" * 80, "-(" * 80, "-<!&)" * 80])
def test_a_ruled_line_in_a_query_is_no_negation(owner, rule):
    kilns = register(owner, **KILNS)
    assert found(q=f"kilns {rule} caches") == found(q="kilns -- caches") == {kilns}


def test_field_and_dates(owner):
    old, new = register(owner, **KILNS, arm="far"), register(owner, **WHALES, generator="g")
    Dream.objects.filter(pk=old.pk).update(received=old.received - timedelta(days=3))
    Search.objects.bulk_create([Search(dream=old, field="cs.CL"), Search(dream=new, field="csx")])
    assert found(field="cs") == found(field="cs.CL") == {old}
    assert found(field="cs.C") == found(field="c%") == set()
    today = new.received.date()
    assert found(since=today) == found(since=today, until=today) == {new}
    assert found(until=today - timedelta(days=1)) == {old}
    assert found(since="0001-01-01", until="9999-12-31") == {old, new}
    assert found(q="kilns or whales", field="cs", until=today) == {old}
    assert found(q=new.public_id, since=today) == {new}
    assert found(q="kilns", since=today) == found(until="2000-01-01") == set()
    assert facets() == {"field": ["cs.CL", "csx"], "generator": ["g"], "arm": ["far"]}
    redact(old.public_id, "legal")
    assert found(field="cs") == set()


def test_each_outcome_finds_just_the_dreams_whose_standing_says_so(owner):
    undecided = (True, False, None)
    cases = list(product((-30, 30), undecided, undecided, (True, False), (True, False)))
    dreams = register_run(owner, [{"connection": f"Idea {n}"} for n in range(len(cases) + 2)])
    for dream, (days, *answers) in zip(dreams, cases, strict=False):
        names = ("same_idea", "cites", "contradicts", "own_work")
        verdict(dream, days, **dict(zip(names, answers, strict=True)))
    pair(dreams[-1], grade="same_topic")
    pair(dreams[-2], grade="same_idea")
    all_standings = standings(shown_pairs())
    for outcome in Outcome:
        expected = {one.pair.dream for one in all_standings if one.outcome == outcome}
        assert found(outcome=outcome) == expected
        assert expected or outcome in (Outcome.TOO_CLOSE, Outcome.UNRELATED)
    assert found(outcome="hit") == found(outcome=HITS[0]) | found(outcome=HITS[1])


def test_anchoring_changes_what_an_outcome_finds(owner, chain, calendars):
    dream = register(owner, **KILNS)
    verdict(dream, days=0.01)
    assert found(outcome="hit") == {dream}
    checkpoint()
    anchor()
    calendars[0].commit(chain)
    anchor()
    assert (found(outcome="hit"), found(outcome="too_close")) == (set(), {dream})


def test_still_open(owner):
    dreams = register_run(owner, [{"connection": f"Idea {number}"} for number in range(9)])
    fresh, unjudged, dismissed, known, hit, refuted, withdrawn, original, copy = dreams
    pair(unjudged)
    verdict(dismissed, same_idea=False)
    verdict(known, days=-30)
    verdict(hit)
    verdict(refuted, same_idea=False, contradicts=True)
    withdraw(owner.user, withdrawn, "Wrong.")
    twins(original, copy)
    verdict(copy, days=-30)
    verdict(register(owner, "A control.", control=True))
    register(owner, "Another control.", control=True)
    seal(owner, KILNS)
    assert found(open=1) == {fresh, unjudged, dismissed}
    assert found(outcome="hit") == {hit}
    assert found(idea=copy.public_id) == found(idea=original.public_id) == {original, copy}
    drawn = {random_dream(DreamSearch(open=True)) for _ in range(60)}
    assert drawn == {fresh, unjudged, dismissed}
    Pair.objects.filter(dream=hit).update(verdict=None)
    assert hit in found(open=1)


def test_equal_searches_have_one_address_and_one_description():
    search = DreamSearch.parse("?open=true&arm=&cursor=5&q=+a%26b&field=cs&control=no&by=meaning")
    assert search.query_string() == "q=a%26b&by=meaning&control=0&field=cs&open=1"
    assert str(search) == "meaning: a&b; control: no; field: cs; still open"
    assert DreamSearch.parse("by=meaning&open=0").query_string() == ""


@pytest.mark.parametrize("query", ["outcome=best", "since=soon", "q=%00", "idea=1", "by=luck"])
def test_a_bad_value_is_named(query):
    with pytest.raises(Refusal, match=f"^{query.partition('=')[0]}"):
        DreamSearch.parse(query)


_VALUES = st.text() | st.sampled_from(["1", "0", "hit", "refuted", "meaning", "2026-03-01", "1e-9"])


@given(st.dictionaries(st.sampled_from(sorted(DreamSearch.model_fields)), _VALUES, max_size=3))
def test_an_address_is_refused_or_survives_a_round_trip(given):
    with contextlib.suppress(Refusal):
        address = DreamSearch.parse(urlencode(given)).query_string()
        assert DreamSearch.parse(address).query_string() == address
