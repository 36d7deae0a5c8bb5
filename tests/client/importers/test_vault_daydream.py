import pytest

from dream_client.importers import read_path
from tests.client.importers.support import drafts, dreams, edit, keys, sent, write

NOTE = """---
created_date: '[[20260201]]'
type: daydream
source_notes:
  - '[[canary a]]'
---

# Tides and Queues

> Connection between [[canary a]] and [[canary b]]

Both turn on a schedule.

See ![[canary a#part|canary alias]] and [canary](Notes/canary%20b.md).

## Implication

Plot the waits.

## Critic's Note

canary
"""
DIGEST = """---
type: daydream-digest
date: 20260201
---

## Stats
- Pairs sampled: 50
- Insights generated: 45
- Accepted (avg >= 7.0): 1

## Top Insights
"""
INSIGHT = """
### 1. Tides and Queues (avg: 8.0)
**Connecting**: [[canary a]] <-> [[canary b]]
Queues are tidal.
"""


@pytest.fixture
def note(tmp_path):
    return write(tmp_path / "Daydreams" / "20260201-tides.md", NOTE)


@pytest.fixture
def digest(tmp_path):
    return write(tmp_path / "Daydreams" / "digests" / "20260201-digest.md", DIGEST + INSIGHT)


def test_without_a_digest_the_first_paragraph_is_the_connection(note):
    assert dreams(note) == [
        {
            "title": "Tides and Queues",
            "connection": "Both turn on a schedule.",
            "mechanism": "See [note] and [note].",
            "testable_implication": "Plot the waits.",
            "claimed_date": "2026-02-01",
        }
    ]


def test_one_note_gets_its_sentence_but_leaves_the_counts_for_later(note, digest, tmp_path):
    assert dreams(note) == dreams(tmp_path)
    assert dreams(note)[0]["connection"] == "Queues are tidal."
    assert read_path(note).nights[0].details.counts is None
    assert read_path(tmp_path).nights[0].details.counts.critic_kills == 44
    assert keys(note) != keys(tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("## Critic's Note", "### Critic\u2019s note:"),
        ("## Critic's Note\n\n", "**Critic's Note:** "),
        ("## Implication\n\n", "**Implication**: "),
        ("## Implication", "## Implications"),
        ("Both turn", "## Synthesis\n\nBoth turn"),
        ("# Tides", "## Tides"),
        (" and [[canary b]]", "\n> and canary b"),
        ("> Connection between", "**Sources:**"),
        ("'[[canary a]]'", "[[canary: a]] it's"),
        (NOTE[: NOTE.index("# Tides")], ""),
        ("## Critic's Note\n\ncanary", ""),
    ],
)
def test_drift_from_the_template_changes_nothing(note, old, new):
    before = dreams(note)
    edit(note, old, new)
    assert dreams(note) == before


def test_stray_code_fences_do_not_hide_the_critics_note(note):
    edit(note, "Plot the waits.", "Plot the waits.\n```")
    edit(note, "\ncanary\n", "\ncanary\n```\n")
    assert "canary" not in sent(read_path(note))


def test_a_second_run_that_day_is_a_new_night_with_the_old_dream_known(note, digest, tmp_path):
    before = read_path(tmp_path)
    write(note.with_name("20260201-wind.md"), NOTE.replace("Tides", "Wind"))
    edit(digest, "Tides", "Wind")
    after = read_path(tmp_path)
    assert after.nights[0].key != before.nights[0].key
    assert drafts(after)[0].key == drafts(before)[0].key != drafts(after)[1].key


def test_empty_nights_are_told_apart_by_the_pairs_sampled(digest, tmp_path):
    write(digest, DIGEST)

    def key_after(*days):
        pairs = [{"a": str(n), "b": "b", "date": day} for n, day in enumerate(days)]
        write(tmp_path / "ai-research" / "daydream" / "history.json", {"sampled_pairs": pairs})
        return keys(tmp_path / "Daydreams")

    assert key_after("20260201") == key_after("20260201", "20260202")
    assert key_after("20260201") != key_after("20260201", "20260201")


def test_the_vaults_other_notes_are_never_dreams(note, tmp_path):
    write(tmp_path / "Film.md", "# Film\n\ncanary\n\n## Critic's Note\n\ncanary")
    write(tmp_path / "Router.md", "# Router\n\n## Connection\n\ncanary on port 2")
    write(tmp_path / "Skill.md", f"# canary\n\n```markdown\n{NOTE}```\n")
    assert dreams(tmp_path) == dreams(note)
