import pytest

from matching.engine.words import rare_terms, stem


@pytest.mark.parametrize(
    "forms",
    ["generate generation generated", "optimise optimization optimizing", "behaviour behaviors"],
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


def test_rare_terms_leave_out_common_words_and_weigh_the_rarer_more():
    found = rare_terms("We propose a model of the Tardigrades in an auction.")
    assert set(found) == {stem("tardigrade"), stem("auction")}
    assert found[stem("tardigrade")] > found[stem("auction")]


def test_text_without_words_has_no_terms():
    assert rare_terms("12 + 3 = ?") == {}
