import pytest

from tests.client.importers.support import dreams, refusal, write

SEED = {"Name": "seed", "Title": "canary", "Experiment": "canary"}
IDEA = {"Name": "tides", "Title": "Tidal Queues", "Short Hypothesis": "Queues are tidal."}


def test_v1_keeps_an_idea_that_was_never_checked_for_novelty(tmp_path):
    write(tmp_path / "seed_ideas.json", [SEED])
    write(tmp_path / "ideas.json", [SEED, {"Name": "a", "Title": "Tides", "Experiment": "Plot."}])
    assert dreams(tmp_path) == [
        {"title": "Tides", "connection": "Tides", "testable_implication": "Plot."}
    ]


@pytest.mark.parametrize("emptied", [False, True])
def test_v1_is_refused_when_the_seeds_cannot_be_told(emptied, tmp_path):
    if emptied:
        write(tmp_path / "seed_ideas.json", "")
    assert "Put it beside this file" in refusal(write(tmp_path / "ideas.json", [SEED]))


@pytest.mark.parametrize(
    ("experiments", "test"),
    [
        ("Plot.", "Plot."),
        (["Plot.", "Count."], "Plot.\nCount."),
        ([{"Step": "Plot", "Seeds": 5, "Sets": ["a", "b"]}], "Step: Plot; Seeds: 5; Sets: a, b"),
        (None, None),
    ],
)
def test_v2_experiments_may_have_any_shape(experiments, test, tmp_path):
    path = write(tmp_path / "topic.json", [IDEA | {"Experiments": experiments}])
    assert dreams(path)[0].get("testable_implication") == test


def test_v2_without_a_hypothesis_the_title_states_the_idea(tmp_path):
    path = write(tmp_path / "topic.json", [IDEA | {"Short Hypothesis": ""}])
    assert dreams(path) == [{"title": "Tidal Queues", "connection": "Tidal Queues"}]


def test_v2_an_experiment_repeats_its_idea_and_keeps_the_rest(tmp_path):
    attempt = tmp_path / "experiments" / "2026-02-01_tides_attempt_0"
    write(tmp_path / "ideas" / "topic.json", [IDEA])
    write(attempt / "idea.json", IDEA | {"Code": "canary"})
    write(attempt / "logs" / "draft.json", IDEA | {"Title": "canary"})
    assert dreams(tmp_path) == [{"title": "Tidal Queues", "connection": "Queues are tidal."}]
