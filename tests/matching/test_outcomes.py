"""The table of outcomes, without a database."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matching.outcomes import HITS, Answers, Clock, Outcome, decide, doubts_about_hit, lead_days

RECEIVED = datetime(2026, 3, 1, tzinfo=UTC)
SECOND, DAY = timedelta(seconds=1), timedelta(days=1)
PROVEN = RECEIVED + timedelta(hours=5)
LATER = PROVEN + 30 * DAY
CLOCK = Clock(RECEIVED, PROVEN, public_since=RECEIVED)
SAME = Answers(True, same_idea=True)
CITES = Answers(False, cites=True)

maybe = st.none() | st.booleans()
any_answers = st.builds(Answers, st.booleans(), maybe, st.booleans(), maybe, st.booleans())
hours = st.integers(-50, 50).map(lambda n: RECEIVED + timedelta(hours=n))
after = st.integers(0, 50).map(lambda n: RECEIVED + timedelta(hours=n))
clocks = st.builds(Clock, st.just(RECEIVED), st.none() | hours, st.none() | after)


@pytest.mark.parametrize(
    ("answers", "date", "outcome"),
    [
        (SAME, RECEIVED - DAY, "already_known"),
        (SAME, RECEIVED, "already_known"),
        (SAME, RECEIVED + SECOND, "too_close"),
        (SAME, PROVEN, "too_close"),
        (SAME, PROVEN + SECOND, "independent_discovery"),
        (replace(SAME, cites=True), LATER, "adopted_from_registry"),
        (replace(SAME, cites=True), RECEIVED, "already_known"),
        (replace(SAME, cites=None), LATER, "candidate"),
        (replace(SAME, own_work=True), LATER, "own_work"),
        (replace(SAME, own_work=True), RECEIVED, "already_known"),
        (CITES, LATER, "adopted_from_registry"),
        (CITES, PROVEN, "too_close"),
        (CITES, RECEIVED, "candidate"),
        (replace(CITES, own_work=True), LATER, "own_work"),
        (Answers(True, False, contradicts=True), LATER, "refuted"),
        (Answers(True, False, contradicts=True, cites=True), LATER, "refuted"),
        (Answers(True, False, contradicts=True), RECEIVED, "same_topic"),
        (Answers(True), LATER, "candidate"),
        (Answers(True, False), LATER, "same_topic"),
        (Answers(False, False), LATER, "unrelated"),
    ],
)
def test_the_table(answers, date, outcome):
    assert decide(answers, date, CLOCK) == outcome


def test_prior_work_rules_out_a_discovery_but_not_an_adoption():
    assert decide(SAME, LATER, CLOCK, known=True) == "already_known"
    assert decide(CITES, LATER, CLOCK, known=True) == "adopted_from_registry"


@pytest.mark.parametrize(
    ("cites", "outcome"),
    [(False, "independent_discovery"), (None, "independent_discovery"), (True, "candidate")],
)
def test_a_dream_that_was_still_sealed_cannot_be_adopted(cites, outcome):
    sealed = replace(CLOCK, public_since=LATER)
    assert decide(replace(SAME, cites=cites), LATER, sealed) == outcome


@given(any_answers, hours, clocks, st.booleans())
def test_every_hit_is_borne_out(answers, date, clock, known):
    outcome = decide(answers, date, clock, known)
    if outcome in HITS:
        assert date > clock.received and date > clock.time and lead_days(date, clock) >= 0
        assert not answers.own_work and not answers.contradicts
    if outcome == Outcome.INDEPENDENT_DISCOVERY:
        assert answers.same_idea and not answers.cites and not known
    if outcome == Outcome.ADOPTED:
        assert answers.cites and clock.public_since < date


@given(any_answers, hours, clocks, st.booleans())
def test_anchoring_makes_no_hit_and_undecided_is_never_a_no(answers, date, clock, known):
    outcome = decide(answers, date, clock, known)
    if outcome in HITS:
        assert decide(answers, date, replace(clock, proven=None), known) == outcome
    if answers.same_idea is None:
        assert outcome not in (Outcome.SAME_TOPIC, Outcome.UNRELATED)


@given(st.integers(-1000, 1000), st.integers(0, 86_399))
def test_lead_days_round_down(days, seconds):
    assert lead_days(PROVEN + days * DAY + seconds * SECOND, CLOCK) == days


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        ({}, None),
        ({"clock": replace(CLOCK, proven=None)}, "not anchored"),
        ({"version_checked": False}, "which version"),
        ({"full_text_checked": False}, "full text"),
        ({"searched": None}, "less than two years"),
        ({"searched": (RECEIVED - 730 * DAY + SECOND, LATER)}, "less than two years"),
        ({"searched": (RECEIVED - 900 * DAY, RECEIVED - 8 * DAY)}, "a gap"),
        ({"listed_date": PROVEN + 6 * DAY}, "its listing"),
        ({"listed_date": PROVEN + 7 * DAY}, None),
    ],
)
def test_each_reason_to_be_provisional(change, doubt):
    sound = {
        "clock": CLOCK,
        "version_checked": True,
        "full_text_checked": True,
        "searched": (RECEIVED - 730 * DAY, LATER),
        "listed_date": None,
    }
    doubts = doubts_about_hit(**sound | change)
    assert [doubt in each for each in doubts] == ([True] if doubt else [])
