from dataclasses import replace

import pytest

from matching.engine.duplicates import is_near_duplicate
from matching.engine.embedding import load_embedder
from matching.engine.local import LocalMatcher
from matching.engine.texts import Idea

IDEA = Idea(
    "Sleep replay could stop neural networks from forgetting old tasks.",
    mechanism="During idle periods the network generates samples of earlier tasks from noise and "
    "retrains on them, as the hippocampus replays memories in sleep.",
)
REWORDED = Idea(
    "Replay in sleep might keep neural networks from forgetting earlier tasks.",
    mechanism="While idle, the network generates examples of previous tasks from noise and trains "
    "on them again, just as the hippocampus replays memories during sleep.",
)
OTHER_MECHANISM = replace(
    IDEA,
    mechanism="After each task the network estimates which weights mattered most and penalises "
    "changes to them, as synapses are consolidated.",
)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (IDEA, True),
        (replace(IDEA, mechanism=IDEA.mechanism.replace("hippocampus", "hipocampus")), True),
        (replace(IDEA, title="Sleep replay"), True),
        (REWORDED, True),
        (OTHER_MECHANISM, False),
        (Idea("Beavers may protect a landscape from wildfire."), False),
    ],
)
def test_rewordings_are_duplicates_and_other_ideas_are_not(other, expected):
    a, b = LocalMatcher(load_embedder()).idea_vectors([IDEA, other])
    assert is_near_duplicate(IDEA, other, a @ b) is expected
    assert is_near_duplicate(other, IDEA, a @ b) is expected


def test_texts_without_words_are_duplicates_only_when_equal():
    assert is_near_duplicate(Idea("1 + 1"), Idea("1 + 1"), 1.0)
    assert not is_near_duplicate(Idea("1 + 1"), Idea("1 + 2"), 0.95)
