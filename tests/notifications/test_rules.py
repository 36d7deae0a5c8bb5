from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.errors import Refusal
from notifications.projects import parse_reference
from notifications.rules import RETRY_DELAYS, last_digest_time, next_notice, retry_delay
from notifications.topics import topic_from


@given(st.lists(st.sampled_from([None, "discovery", "adoption"])))
def test_a_subscriber_ends_up_believing_the_truth_and_is_told_found_once(history):
    believed, kinds = None, []
    for outcome in history:
        if kind := next_notice(believed=believed, outcome=outcome, told=bool(kinds), wanted=True):
            believed = outcome
            kinds.append(kind)
        assert believed == outcome
    assert kinds[:1] in ([], ["found"]) and "found" not in kinds[1:]


@given(st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_the_digest_is_on_the_latest_monday_morning(now):
    time = last_digest_time(now)
    assert f"{time:%a %H:%M:%S}" == "Mon 08:00:00" and time <= now < time + timedelta(weeks=1)


def test_a_receiver_cannot_put_a_retry_off_for_ever():
    assert retry_delay(1, 999_999_999) == timedelta(days=1)
    assert retry_delay(len(RETRY_DELAYS) + 1) == timedelta(days=1)


@pytest.mark.parametrize(
    "field", ["cs", "cs.CL", "q-bio", "q-fin.TR", "quant-ph", "cond-mat.stat-mech", "astro-ph.CO"]
)
def test_every_shape_of_category_can_be_followed(field):
    assert topic_from({"field": field.upper()}).subject == field


@pytest.mark.parametrize("start", ["", "?", "/dreams/?", "https://dreams.example/dreams/?"])
def test_a_search_may_be_pasted_with_its_address(start):
    assert topic_from({"search": f"{start}q=ants?&field=cs"}).subject == "q=ants%3F&field=cs"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("arXiv:1706.03762v5", ("1706.03762", "")),
        ("https://doi.org/10.48550/arXiv.1706.03762", ("1706.03762", "")),
        (" doi:10.1000/XYZ%3C1 ", ("", "10.1000/xyz<1")),
    ],
)
def test_a_reference_is_an_arxiv_id_or_a_doi(text, found):
    assert parse_reference(text) == found


@pytest.mark.parametrize(
    "text", ["", "10.1000/", "10.1000/a%00", "10.48550/arXiv.", "javascript:1"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(Refusal, match="arXiv id"):
        parse_reference(text)
