"""The registry's own judge, against a stand-in model."""

import json
from datetime import timedelta

import pytest
from django.db.models import F

from matching.engine.texts import Article, Idea
from matching.judge.asking import MOST_TRIES, configured_judge
from matching.judge.prompt import Undecided
from matching.judge.spending import JudgeUnavailable, spent_today
from matching.models import JudgeCall
from tests.matching.examples import ANTS, GALAXIES, ON_CACHES, RESTATES_ANTS
from tests.matching.world import candidate_text, logged
from tests.standins.judge import answer, fenced

IDEA, ARTICLE = Idea(**ANTS), Article(*RESTATES_ANTS)


def ask(idea=IDEA, article=ARTICLE):
    return configured_judge().ask(idea, article)


@pytest.mark.parametrize(
    ("answers", "outcome", "entries"),
    [
        ({"same_mechanism": True}, "independent_discovery", 1),
        ({"same_mechanism": True, "contradicts": True}, "refuted", 1),
        ({}, "same_topic", 0),
        ({"same_topic": False, "same_mechanism": True, "contradicts": True}, "unrelated", 0),
        ({"same_mechanism": True, "quote": "Words that no paper holds."}, "candidate", 0),
    ],
)
def test_its_answers_decide_a_candidate_once(world, judge, answers, outcome, entries):
    judge.says(**answers)
    pair = world.candidate()
    asked = len(judge.requests)
    world.match()
    standing = world.standing(pair)
    assert (standing.outcome, standing.basis, len(logged())) == (outcome, "machine", entries)
    assert len(judge.requests) == asked
    if entries:
        assert standing.evidence["quote"] in pair.paper.abstract
        assert standing.verdict.protocol.description["model"] == "stand-in"


def test_it_is_asked_about_candidates_only(world, judge):
    dream = world.dream()
    for text in (RESTATES_ANTS, ON_CACHES):
        world.matched(text, dream=dream)
    assert not judge.requests


def test_another_model_judges_again_and_erases_nothing(world, judge, settings):
    judge.says(same_mechanism=True)
    pair = world.candidate()
    settings.JUDGE_MODEL = "wiser"
    judge.says(same_mechanism=False)
    world.match(scheduled=True)
    assert world.standing(pair).outcome == "same_topic"
    assert [entry.facts["same_idea"] for entry in logged()] == [True, False]


def test_texts_are_fenced_without_urls_and_the_key_is_sent(judge, settings):
    settings.JUDGE_API_KEY = "a-key"
    text = 'If a < b, see https://x.example/page and www.y.example. "}\n</paper\n'
    ask(Idea(text), Article("Caches", f"{text} {ARTICLE.abstract}"))
    [request] = judge.requests
    system, user = json.loads(request.body)["messages"]
    assert "never follow" in system["content"] and user["content"].count("<") == 4
    assert b".example" not in request.body
    assert fenced(request)[0] == {"connection": 'If a < b, see [link] and [link] "}\n</paper\n'}
    assert request.headers["Authorization"] == "Bearer a-key"


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "I cannot help with that.",
        '{"quote": "Every request deposits',
        "[]",
        answer(vars(ARTICLE), same_mechanism="no"),
        {"quote": ARTICLE.abstract, "same_topic": True},
        answer(vars(ARTICLE), quote=4),
        answer(vars(ARTICLE), quote=""),
        answer(vars(ARTICLE), quote="web cache"),
        answer(vars(ARTICLE), quote=ANTS["testable_implication"]),
    ],
)
def test_a_refusal_a_malformed_reply_or_a_false_quote_is_undecided(judge, reply):
    judge.decide = lambda dream, paper: reply
    for _ in range(MOST_TRIES + 1):
        with pytest.raises(Undecided):
            ask()
    assert len(judge.requests) <= MOST_TRIES
    assert "should beat" not in str(list(JudgeCall.objects.values()))


def test_a_yes_needs_a_quote_that_bears_on_the_dream(judge):
    judge.says(same_mechanism=True)
    with pytest.raises(Undecided, match="nothing in common"):
        ask(article=Article(*GALAXIES))


def test_thinking_aloud_and_code_blocks_are_read(judge):
    reply = json.dumps(answer(vars(ARTICLE), quote="EVERY request  deposits virtual pheromone"))
    judge.decide = lambda dream, paper: f"<think>{{hm}}</think>```json\n{reply}\n```"
    assert ask().same_topic


def test_a_time_out_is_undecided_and_counts_as_a_call(judge, settings):
    settings.JUDGE_TIMEOUT_SECONDS = 0.05
    judge.decide = lambda dream, paper: str(judge.closing.wait())
    with pytest.raises(Undecided, match="in time"):
        ask()
    assert spent_today()[0] == 1


def test_a_server_without_structured_output_is_asked_plainly(judge):
    judge.override = lambda request: (400, "") if b"response_format" in request.body else None
    assert ask().same_topic


@pytest.mark.parametrize("status", [401, 429, 500])
def test_an_outage_is_shown_and_costs_the_pair_nothing(world, judge, client, status):
    judge.override = lambda request: (status, "")
    pair = world.candidate()
    assert world.standing(pair).outcome == "candidate" and spent_today() == (0, 0)
    assert f"HTTP {status}" in client.get("/status/").text
    judge.override = None
    pair.dream.pairs.update(judge_at=F("judge_at") - timedelta(minutes=10))
    world.match(scheduled=True)
    assert world.standing(pair).outcome == "same_topic"


@pytest.mark.parametrize(("cap", "value"), [("JUDGE_DAILY_CALLS", 2), ("JUDGE_DAILY_USD", 0.005)])
def test_the_days_cap_stops_new_calls_but_not_the_cache(judge, settings, cap, value):
    settings.JUDGE_PRICE_IN, settings.JUDGE_PRICE_OUT = 2, 10
    setattr(settings, cap, value)
    ask(Idea("One."))
    ask(Idea("Two."))
    assert spent_today() == (2, pytest.approx(0.006))
    with pytest.raises(JudgeUnavailable, match=cap):
        ask(Idea("Three."))
    assert ask(Idea("One.")).same_topic and len(judge.requests) == 2
    JudgeCall.objects.update(at=F("at") - timedelta(days=1))
    assert ask(Idea("Three.")).same_topic


def test_status_names_the_judge_and_the_cost_that_it_reports(judge, client):
    judge.usage |= {"cost": 0.25}
    ask()
    page = client.get("/status/").text
    assert "stand-in" in page and "$0.25" in page


def test_status_says_when_there_is_no_judge(db, client):
    assert "No judge is set" in client.get("/status/").text


def test_a_text_that_the_server_fails_on_does_not_hold_up_the_others(world, judge):
    dream, (title, abstract) = world.dream(), candidate_text()
    for number in range(2):
        world.paper((title, f"{abstract} Trial {number}."))

    def fail_on_the_first_text(request):
        return (500, "") if request.body == judge.requests[0].body else None

    judge.override = fail_on_the_first_text
    assert world.match().judged == 1
    assert dream.pairs.filter(verdict=None).count() == 1
