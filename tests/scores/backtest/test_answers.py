import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from common.errors import RegistryError
from matching.engine.texts import Article, Idea
from scores.backtest import candidates
from scores.backtest.answers import UNSTATED, Answerer, read_answers

YES = {"same_topic": True, "same_mechanism": True, "contradicts": False}
NO = YES | {"same_mechanism": False}
ADA = {"answered_by": "Ada", "answerer": "person"}
MODEL = {"answered_by": "a model", "answerer": "model"}


@pytest.fixture
def read(tmp_path):
    def read(*contents):
        paths = [tmp_path / f"answers{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            if isinstance(content, list):
                content = "\n".join(map(json.dumps, content))
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_answers(paths)

    return read


def test_a_name_holds_for_the_rows_after_it_in_its_own_file(read):
    found = read(
        [ADA, {"pair": "a", **YES}, {"pair": "b", **NO}, {"pair": "c", **NO, **MODEL}],
        [{"pair": "d", **NO}],
    )
    assert {pair: answer.by for pair, answer in found.items()} == {
        "a": Answerer("Ada", "person"),
        "b": Answerer("Ada", "person"),
        "c": Answerer("a model", "model"),
        "d": UNSTATED,
    }
    assert [found[pair].judgement.same_idea for pair in "ab"] == [True, False]


@pytest.mark.parametrize(
    "content",
    [
        "pair,same_topic,same_mechanism,contradicts\na,yes,Yes,no\nb,,,\n",
        "\ufeffpair;same_topic;same_mechanism;contradicts\r\na;TRUE;TRUE;FALSE\r\n",
        "pair\ttext\tsame_topic\tsame_mechanism\tcontradicts\na\tcafé\t1\t1\t0".encode("cp1252"),
        json.dumps([{"pair": "a", **YES}, {"pair": "b", **dict.fromkeys(YES)}], indent=1),
    ],
)
def test_what_spreadsheets_and_models_write_is_read(read, content):
    assert {pair: one.judgement.same_idea for pair, one in read(content).items()} == {"a": True}


def test_every_fault_is_named_with_its_line(read):
    rows = [
        {"pair": "a", **YES},
        {"pair": "b", "same_topic": True},
        {"pair": "c", **YES, "contradicts": "perhaps"},
        YES,
        {"pair": "a", **NO},
        {"answered_by": "Ada"},
        "words",
    ]
    with pytest.raises(RegistryError) as raised:
        read(rows)
    faults = [line.split(", ", 1)[1] for line in str(raised.value).splitlines()[1:]]
    assert [fault.split(" otherwise")[0] for fault in faults] == [
        "line 2: leaves same_mechanism and contradicts unanswered; answer all three or none",
        "line 3: contradicts must be true or false (or yes or no)",
        "line 4: has answers but no `pair`",
        "line 5: answers a",
        'line 6: `answerer` must be "person" or "model"',
        "line 7: is not a JSON object",
    ]


def test_a_file_of_another_kind_or_none_is_named(read, tmp_path):
    with pytest.raises(RegistryError, match="columns same_mechanism, contradicts"):
        read("pair,same_topic\na,yes\n")
    with pytest.raises(RegistryError, match="absent cannot be read"):
        read_answers([tmp_path / "absent"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_person_supersedes_a_model(read, order):
    files = [[ADA, {"pair": "a", **NO}], [MODEL, {"pair": "a", **YES}]][::order]
    answer = read(*files)["a"]
    assert (answer.by.name, answer.judgement.same_idea) == ("Ada", False)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    st.sampled_from([b"", b"{", b"[", b"pair,same_topic,same_mechanism,contradicts\n"]), st.binary()
)
def test_any_bytes_give_answers_or_a_message(read, start, rest):
    try:
        assert all(read(start + rest))
    except RegistryError as error:
        assert "answers0" in str(error)


def test_the_candidates_file_hides_order_dates_and_ids(read):
    abstract = "As in arXiv:2403.01234v2, see https://x.example/2024/code.\u2028We reach 0.2403."
    pairs = [(Idea(f"Idea {number}"), Article("Paper", abstract)) for number in range(20)]
    rows = candidates.rows(pairs)
    assert rows == candidates.rows(pairs[::-1] + pairs)
    assert [row["idea_connection"] for row in rows] != [idea.connection for idea, _ in pairs]
    assert rows[0]["paper_abstract"] == "As in [id], see [link]\u2028We reach 0.2403."
    assert read(candidates.as_lines(rows)) == {}
    assert len(read(candidates.as_lines(row | YES for row in rows))) == 20
