import json
import re

import pytest

from dream_client.importers import read_path
from tests.client.importers.support import (
    copy_sample,
    drafts,
    dreams,
    edit,
    keys,
    needs_data,
    refusal,
    sent,
    write,
)

RUN = "2026-02-01_notes-030000"
HEADER = f"""# morning.md, 2026-02-01, 1 of 5 dreams survived
<!-- daydreamd run: {RUN} | corpus: /canary | corpus_sha: ab12 -->

Corpus: `/canary` (9 notes, 30 cards). Pairs asked: 5. NONE: 4. Killed by the critic: 0. \
Already close to a note: 0. Survivors: 1.
Models: critic `small`, generator `large`.
Measured cost at list price: $0.0100.

"""
BLOCK = f"""## 1. Tides explain queues.
<!-- dream: {RUN}/dream-0001 | critic: keep | reason: ok -->
**Mechanism.** Arrivals cluster.
**Check this week.** Plot the waits.
Sources: [[canary a]] and [[canary b]] · distance 0.62 · critic: keep

- [ ] KEEP: worth acting on
- [ ] KNOWN: not new to me

"""
ROW = {"id": "1", "connection": "As [[canary]] says.", "needs": "canary", "sources": ["canary"]}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("DAYDREAMD_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def morning(tmp_path):
    return write(tmp_path / "work" / "morning.md", HEADER + BLOCK)


def ticks(path):
    return [(dream.keep, dream.known) for dream in drafts(read_path(path))]


def review(home, *verdicts):
    rows = ({"dream_id": f"{RUN}/dream-0001", "keep": k, "known": n} for k, n in verdicts)
    write(home / "verdicts.jsonl", "\n".join(map(json.dumps, rows)))


def test_a_morning_takes_its_labels_from_the_home(morning, home):
    unit = {"unit_id": "dream-0001", "arm": "random", "band": "Q4", "note_a": "canary"}
    write(home / "runs" / RUN / "generations.jsonl", json.dumps(unit) + '\n{"unit_id": "dre')
    write(home / "runs" / RUN / "metadata.yaml", "prompts:\n  generate_pair: 0123")
    assert dreams(morning) == [
        {
            "connection": "Tides explain queues.",
            "mechanism": "Arrivals cluster.",
            "testable_implication": "Plot the waits.",
            "generator": "large",
            "arm": "random",
            "band": "Q4",
            "distance": 0.62,
            "prompt_hash": "0123",
            "claimed_date": "2026-02-01",
        }
    ]
    assert read_path(morning).nights[0].details.cost.usd == 0.01


def test_ticks_are_unknown_until_reviewed_and_the_latest_win(morning, home):
    before = keys(morning)
    assert ticks(morning) == [(None, None)]
    review(home, (False, False))
    assert ticks(morning) == [(False, False)]
    edit(morning, "[ ] KNOWN", "[X] KNOWN")
    assert ticks(morning) == [(False, True)]
    review(home, (False, True), (True, False))
    assert ticks(morning) == [(True, False)]
    assert keys(morning) == before


def test_the_working_copy_decides_what_is_sent(morning, home, tmp_path):
    write(home / "runs" / RUN / "morning.md", HEADER + BLOCK)
    edit(morning, "Arrivals cluster.", "Reworded.")
    assert [dream["mechanism"] for dream in dreams(tmp_path)] == ["Reworded."]


def test_empty_nights_with_equal_counts_stay_apart(home):
    for run in (RUN, RUN.replace("030000", "040000")):
        write(home / "runs" / run / "morning.md", HEADER.replace(RUN, run))
    first, second = read_path(home).nights
    assert first.key != second.key
    assert first.dreams == []
    assert first.details.counts == second.details.counts
    assert first.details.counts.filled()["critic_kills"] == 0


def test_mornings_collected_in_one_file_are_separate_nights(morning):
    later = (HEADER + BLOCK).replace("02-01", "02-02").replace("Tides", "Moons")
    write(morning, HEADER + BLOCK + later)
    assert [len(night.dreams) for night in read_path(morning).nights] == [1, 1]


def test_a_field_may_be_blank_or_hold_paragraphs_and_headings(morning):
    long = "First.\n\n## 2. A heading\n\nSources: of error are many, $x^2$."
    edit(morning, "Arrivals cluster.", long)
    edit(morning, " Plot the waits.", " ")
    (dream,) = dreams(morning)
    assert dream["mechanism"] == long
    assert "testable_implication" not in dream


def test_killed_and_unjudged_dreams_stay_home(morning):
    private = BLOCK.replace("Tides", "canary")
    killed = private.replace("## 1.", "### k1.").replace("critic: keep", "critic: kill")
    failed = private.replace("## 1.", "## 2.").replace("keep | reason: ok", "error | reason: a\nb")
    write(morning, f"{HEADER}{BLOCK}{failed}<details>\n<summary>1</summary>\n\n{killed}</details>")
    assert len(dreams(morning)) == 1
    assert "canary" not in sent(read_path(morning))


def test_a_morning_without_its_comments_is_still_read(morning):
    before = dreams(morning)
    write(morning, re.sub("<!--.*-->\n", "", HEADER + BLOCK))
    assert dreams(morning) == before


def test_an_unfit_dream_is_reported_and_blocks_nothing(morning):
    write(morning, HEADER + BLOCK.replace("Arrivals", "x" * 10_001) + BLOCK.replace("1.", "2."))
    export = read_path(morning)
    assert len(drafts(export)) == 1
    assert "dream 1: mechanism" in export.notes[0]


def test_a_lone_entry_file_is_still_an_entry(tmp_path):
    path = write(tmp_path / "copy.jsonl", ROW)
    assert read_path(path).format == "daydreamd-registry"
    assert dreams(path) == [{"connection": "As [note] says."}]


@pytest.mark.parametrize("folder", ["_TEMPLATE", "2026-02-01_not-filled-in"])
def test_the_template_is_no_night(folder, tmp_path):
    write(tmp_path / folder / "dreams.jsonl", ROW | {"connection": ""})
    write(tmp_path / folder / "metadata.yaml", "entry: x\ncounts:\n  pairs_sampled: 0\n")
    assert read_path(tmp_path).nights == []


def test_entries_are_nights_even_when_empty_or_edited(tmp_path):
    for name, rows in (("2026-02-01_a", ROW), ("2026-02-02_a", "")):
        write(tmp_path / name / "dreams.jsonl", rows)
        write(tmp_path / name / "metadata.yaml", f"entry: {name}\ncounts:\n  pairs_sampled: 9\n")
    before = keys(tmp_path)
    edit(tmp_path / "2026-02-01_a" / "dreams.jsonl", "says", "shows")
    assert len(set(before)) == 2
    assert keys(tmp_path) == before


@needs_data
def test_an_entry_carries_its_labels_and_cost(tmp_path):
    (night,) = read_path(copy_sample("daydreamd-registry", tmp_path)).nights
    first = night.dreams[0].content
    assert (first.arm, first.band, first.claim_class) == ("B6", "top5", "unclassified")
    assert (first.claimed_date, len(first.prompt_hash)) == ("2026-09-14", 64)
    assert night.details.cost.filled() == {"usd": 0.24, "tokens_in": 36600, "tokens_out": 5100}


@needs_data
def test_broken_metadata_is_named_and_not_quoted(tmp_path):
    (path,) = copy_sample("daydreamd-registry", tmp_path).rglob("metadata.yaml")
    edit(path, '"CANARY Owner"', "CANARY: Owner")
    assert "metadata.yaml, line 3: not valid YAML" in refusal(tmp_path)
    assert "CANARY" not in refusal(tmp_path)


@pytest.mark.parametrize("run", ["a\0b", "x" * 5000, "..", "a/b"])
def test_a_run_id_that_names_no_folder_costs_no_dream(morning, run):
    write(morning, HEADER.replace(RUN, run) + BLOCK)
    assert len(dreams(morning)) == 1
