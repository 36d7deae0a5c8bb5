"""A run's seal and labels reach its dreams, and hidden comments reach nobody."""

import time

import pytest

from dream_client.importers import read_path
from dream_client.importers.comments import without_comments
from tests.client.importers.support import drafts, dreams, refusal, write

ROWS = [{"connection": "One."}, {"connection": "Two.", "arm": "far", "control": False}]
FORMS = [
    lambda said: {**said, "dreams": ROWS},
    lambda said: {"runs": [{**said, "dreams": ROWS}]},
    lambda said: {**said, "runs": [{"dreams": ROWS}]},
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["seal", "sealed"])
def test_a_runs_seal_and_labels_apply_to_its_dreams(form, name, tmp_path):
    said = {name: True, "arm": "shuffled", "control": True}
    export = read_path(write(tmp_path / "a.json", form(said)))
    found = [(each.seal, each.content.arm, bool(each.content.control)) for each in drafts(export)]
    assert (found, export.notes) == ([(True, "shuffled", True), (True, "far", False)], [])
    assert "seal: must be" in refusal(write(tmp_path / "a.json", form({name: "maybe"})))


@pytest.mark.parametrize(
    "content",
    [
        {"seal": True, "runs": [{"seal": False, "dreams": [{"connection": "A.", "seal": False}]}]},
        {"seal": False, "dreams": [{"changed_belief": "A."}]},
        {"seal": False, "sealed": True, "connection": "A."},
    ],
)
def test_no_seal_is_undone_from_elsewhere(content, tmp_path):
    assert drafts(read_path(write(tmp_path / "a.json", content)))[0].seal


@pytest.mark.parametrize("marks", ["%% {} %%", "<!-- {} -->"])
@pytest.mark.parametrize("kind", ["dream", "daydream"])
def test_a_comment_changes_nothing(marks, kind, tmp_path):
    page = (
        "{2}\n---\ntype: " + kind + "\n---\n# Kilns {0}\n\n## Connection\nCool {0} it\n{1}\n"
        "slowly {0}.\n\n## Implication\n{0}Fewer errors.\n"
    )
    inside = ("canary", "\n\n## Mechanism\ncanary\n", "\ncanary\n")
    [dream] = dreams(write(tmp_path / "a.md", page.format(*map(marks.format, inside))))
    assert dream == {
        "title": "Kilns",
        "connection": "Cool it\nslowly.",
        "testable_implication": "Fewer errors.",
    }


@pytest.mark.parametrize("text", ["`%%time` or `%%bash`", "```\n<!-- a -->\n```", "a %% b"])
def test_visible_marks_stay(text):
    assert without_comments(text) == text


@pytest.mark.parametrize("unit", ["<!--", "%% ", "`", "`a", "\n ```", " "])
def test_comments_are_cut_in_linear_time(unit):
    start = time.process_time()
    without_comments(unit * 200_000 + "%%a%%")
    assert time.process_time() - start < 2
