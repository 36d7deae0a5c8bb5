import json
from dataclasses import replace

import numpy as np
import pytest

from matching.engine import local, reading
from matching.engine.embedding import load_embedder
from matching.engine.local import RETRIEVAL_FLOOR, LocalMatcher
from matching.engine.texts import Article, Idea

MATCHER = LocalMatcher(load_embedder())
IDEA = Idea(
    title="Beaver dams as firebreaks",
    connection="Beavers may protect a landscape from wildfire.",
    mechanism="Their ponds raise the water table along the valley floor, which keeps streamside "
    "plants green through drought, so that a fire arriving at the stream goes out.",
    testable_implication="Satellite images should show less burning beside dammed streams.",
)
BACKGROUND = "Wildfires are growing, and current defences do not protect remote landscapes."
RESTATEMENT = (
    "By impounding streams, beavers lift the groundwater level across valley floors, and riparian "
    "vegetation stays green in dry summers and halts a fire that reaches it."
)
RESULT = "In satellite imagery, corridors with beaver dams burned a third as much as others."
ARTICLE = Article("Ecosystem Engineers and Wildfire", f"{BACKGROUND} {RESTATEMENT} {RESULT}")
UNRELATED = Article("Sums of Three Cubes", "We sharpen a bound by the circle method.")


def assess(idea, article):
    return MATCHER.assess([(idea, article)])[0]


def test_a_paraphrase_is_marked_with_verbatim_quotes():
    found = assess(IDEA, ARTICLE)
    assert found.grade == "same_idea"
    quote = found.evidence["quotes"][0]
    assert (quote["dream"], quote["paper"]) == (IDEA.mechanism, RESTATEMENT)
    assert "beaver" in " ".join(found.evidence["shared_terms"])
    assert json.loads(json.dumps(found.evidence)) == found.evidence


def test_a_detailed_connection_alone_is_enough():
    assert assess(Idea(f"{IDEA.connection} {IDEA.mechanism}"), ARTICLE).grade == "same_idea"


def test_a_slight_mechanism_does_not_stand_for_the_dream():
    idea = replace(IDEA, connection=f"{IDEA.connection} {IDEA.mechanism}", mechanism="Use ponds.")
    other = Article("Ponds Against Wildfire", "Landscapes burn in drought. We use ponds.")
    assert assess(idea, other).grade != "same_idea"
    assert assess(idea, ARTICLE).grade == "same_idea"


def test_the_same_topic_scores_between_the_same_idea_and_the_unrelated():
    topic = Article(
        "Beaver Colonies After Wildfire",
        "We count beaver lodges in forty catchments before and after large wildfires. "
        "Colonies return within six years, once willow and aspen have regrown.",
    )
    same, near, far = MATCHER.assess([(IDEA, each) for each in (ARTICLE, topic, UNRELATED)])
    assert (near.grade, far.grade) == ("same_topic", "unrelated")
    assert 1 > same.score > near.score > far.score > 0


@pytest.mark.parametrize(
    "line",
    [
        "Large language models could reason better with retrieval.",
        "Use machine learning to improve science. " * 30,
    ],
)
def test_a_vague_dream_is_restated_by_nothing(line):
    assert assess(Idea(line), Article(line[:40], line)).grade == "same_topic"


@pytest.mark.parametrize(
    "finding",
    [
        "We find no evidence for this in 50 fires.",
        "Our measurements refute this account.",
        "In our data the ponds do not raise the water table.",
        "In our data the ponds lower the water table.",
        "This hypothesis turns out to be wrong.",
    ],
)
def test_an_abstract_that_denies_the_dream_goes_to_review(finding):
    found = assess(IDEA, Article("Beavers and Wildfire", f"{RESTATEMENT} {finding}"))
    assert (found.grade, found.evidence["denial"]) == ("candidate", finding)


def test_an_abstract_that_affirms_what_the_dream_negates_goes_to_review():
    idea = replace(IDEA, mechanism=IDEA.mechanism.replace("ponds raise", "ponds do not raise"))
    assert assess(idea, Article("Beavers and Wildfire", IDEA.mechanism)).grade == "candidate"
    assert assess(idea, Article("Beavers and Wildfire", idea.mechanism)).grade == "same_idea"


def test_an_assessment_depends_on_its_pair_alone():
    alone = assess(IDEA, ARTICLE)
    reading.forget()
    others = [(Idea("Cubes are sums."), ARTICLE), (IDEA, UNRELATED)] * 40
    assert MATCHER.assess([*others, (IDEA, ARTICLE)])[-1] == alone


def test_vectors_at_hand_change_no_assessment():
    alone = assess(IDEA, ARTICLE)
    reading.forget()
    vectors = {
        IDEA: MATCHER.idea_vectors([IDEA])[0],
        ARTICLE: MATCHER.article_vectors([ARTICLE])[0],
    }
    assert MATCHER.assess([(IDEA, ARTICLE)], vectors=vectors) == [alone]


@pytest.mark.parametrize("text", ["", "?!", "the of", "字" * 700, "x" * 3000, "a\x00b \ud83d c"])
def test_odd_texts_are_never_marked(text):
    pairs = [(Idea(text), ARTICLE), (IDEA, Article(text, text)), (Idea(text), Article(text, text))]
    for found in MATCHER.assess(pairs):
        assert found.grade != "same_idea"
        json.dumps([found.score, found.evidence], allow_nan=False)


def test_retrieval_vectors_put_a_restatement_above_the_floor():
    cosines = MATCHER.article_vectors([ARTICLE, UNRELATED]) @ MATCHER.idea_vectors([IDEA])[0]
    assert cosines[0] > RETRIEVAL_FLOOR > cosines[1]
    assert MATCHER.idea_vectors([]).shape == MATCHER.article_vectors([]).shape == (0, 384)
    assert MATCHER.assess([]) == []


def test_the_end_of_a_long_dream_counts():
    padded = Idea("We sharpen a bound on sums of cubes by the circle method. " * 40)
    vectors = MATCHER.idea_vectors([padded, replace(padded, testable_implication=IDEA.text * 2)])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    without, with_end = vectors @ MATCHER.article_vectors([ARTICLE])[0]
    assert with_end > without + 0.1


def test_the_protocol_is_plain_json_and_follows_the_thresholds(monkeypatch):
    before = MATCHER.describe()
    assert json.loads(json.dumps(before)) == before
    monkeypatch.setattr(local, "RESTATEMENT_RETELLING", 0.5)
    assert MATCHER.describe() != before
