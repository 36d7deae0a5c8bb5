import pytest
from hypothesis import given
from hypothesis import strategies as st

from matching.engine.texts import passages, sentences


@pytest.mark.parametrize(
    "expected",
    [
        ["It works.", "Does it scale?", "Yes!"],
        ["Some tasks (e.g. GSM8K) gain 3.5 points, as in Fig. 2.", "Others do not."],
        ["We grow E. coli overnight.", "mRNA levels rise."],
        ["1. Train the model.", "2. Freeze it."],
        ['We call it "replay."', "It is cheap."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_wrapped_line_continues_but_a_paragraph_or_bullet_does_not():
    text = "A wrapped\nLine\n\nnext paragraph\n- a bullet"
    assert sentences(text) == ["A wrapped\nLine", "next paragraph", "- a bullet"]


@given(st.text(alphabet="aB1 .!?\n-é。"))
def test_sentences_are_verbatim_and_lose_no_word(text):
    found = sentences(text)
    assert all(sentence in text for sentence in found)
    assert list(filter(str.isalnum, "".join(found))) == list(filter(str.isalnum, text))


@pytest.mark.parametrize("text", ["Short one. " * 300, "unending " * 900, "字" * 1000])
def test_passages_are_short_and_hold_everything(text):
    found = passages(text)
    assert len(found) > 3
    assert "".join("".join(found).split()) == "".join(text.split())
