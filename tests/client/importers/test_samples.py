"""Each daemon's sample, from every path that its owner could point at."""

import codecs
import json
import re
from contextlib import suppress

import pytest

from dream_client.importers import CannotImport, read_path
from tests.client.importers.support import (
    DAEMONS,
    DATA,
    copy_sample,
    dreams,
    expected,
    keys,
    needs_data,
    refusal,
    sample,
    sent,
    summary,
    write,
)

pytestmark = needs_data
TEXT_SUFFIXES = {".md", ".json", ".jsonl", ".yaml"}
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be-bom": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252", "replace"),
    "blank-lines": lambda text: f"\n\n{text}\n\n".encode(),
    "trailing-spaces": lambda text: text.replace("\n", " \n").encode(),
    "fenced": lambda text: f"```text\n{text}\n```\n".encode(),
}
LABELS = re.compile(
    r"## (Synthesis|Memory Trail|Cycle Log|Implication|Critic's Note|Stats|Killed by the critic)"
    r"|\*\*(Mechanism\.|Check this week\.|Status:|Connecting)\*\*|Sources:|Pairs \w+:|Inconclusive"
    r'|> Connection between|already close to a note|"(Title|Name|Short Hypothesis|connection)":'
)


def resave(folder, change, suffixes=TEXT_SUFFIXES):
    for path in folder.rglob("*"):
        if path.suffix.lower() in suffixes:
            write(path, change(path.read_text("utf-8")))


@pytest.mark.parametrize("name", DAEMONS)
def test_sample_gives_its_expected_dreams_and_nothing_private(name):
    export = read_path(sample(name))
    assert export.format == name
    assert summary(export) == expected(name)
    assert "canary" not in sent(export)


@pytest.mark.parametrize("name", [*DAEMONS, "openclaw-diary"])
def test_no_part_of_a_sample_leaks_in_place_or_alone(name, tmp_path):
    for number, path in enumerate(sorted(sample(name).rglob("*"))):
        targets = [path]
        if path.is_file():
            alone = write(tmp_path / str(number) / path.name, path.read_bytes())
            renamed = write(tmp_path / f"{number}r" / f"export{path.suffix}", path.read_bytes())
            targets += [alone, alone.parent, renamed, renamed.parent]
        for target in targets:
            with suppress(CannotImport):
                export = read_path(target)
                assert export.format == name, target
                assert "canary" not in sent(export), target


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("ai-scientist-v1", "templates/tiny_lm/ideas.json"),
        ("ai-scientist-v2", "ai_scientist/ideas/label_noise.json"),
        ("anima", "plugins/research/data/sqlite/persistence.db"),
        ("daydreamd-morning", "morning.md"),
        ("daydreamd-morning", "daydreamd-home"),
        ("daydreamd-morning", "daydreamd-home/runs"),
        ("daydreamd-registry", "registry/entries/2026-09-14_workshop-notes/dreams.jsonl"),
        ("daydreamer", "ideas"),
        ("vault-daydream", "Daydreams"),
        ("vault-daydream", "Daydreams/digests/20260512-digest.md"),
    ],
)
def test_a_daemons_own_folder_or_file_gives_the_same_night(name, part):
    assert summary(read_path(sample(name) / part)) == expected(name)
    assert keys(sample(name) / part) == keys(sample(name))


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", DAEMONS)
def test_moved_and_saved_otherwise_it_is_the_same_night(name, form, tmp_path):
    resave(copy_sample(name, tmp_path), SAVED_AS[form])
    assert read_path(tmp_path).nights == read_path(sample(name)).nights


@pytest.mark.parametrize("case", [str.upper, str.lower])
@pytest.mark.parametrize("name", DAEMONS)
def test_headings_match_in_any_case(name, case, tmp_path):
    resave(copy_sample(name, tmp_path), lambda t: LABELS.sub(lambda m: case(m[0]), t))
    assert summary(read_path(tmp_path)) == expected(name)


@pytest.mark.parametrize("name", ["daydreamd-morning", "daydreamer", "vault-daydream"])
def test_a_title_may_stand_above_a_markdown_file(name, tmp_path):
    resave(copy_sample(name, tmp_path), lambda text: f"# Saved for later\n\n{text}", {".md"})
    assert summary(read_path(tmp_path)) == expected(name)


@pytest.mark.parametrize("name", ["daydreamd-morning", "daydreamer", "vault-daydream"])
def test_nothing_leaks_whichever_line_is_missing(name, tmp_path):
    for path in sorted(copy_sample(name, tmp_path).rglob("*.md")):
        lines = path.read_text("utf-8").split("\n")
        for index in (index for index, line in enumerate(lines) if line):
            write(path, "\n".join(lines[:index] + lines[index + 1 :]))
            # These two lines alone say that the prose under them is not the idea.
            if not re.search("Inconclusive|Critic's Note", lines[index]):
                with suppress(CannotImport):
                    assert "canary" not in sent(read_path(path)), (path.name, index)
        write(path, "\n".join(lines))


def test_a_diary_is_declined_whatever_its_name(tmp_path):
    diary = (sample("openclaw-diary") / "DREAMS.md").read_text("utf-8")
    disguised = write(tmp_path / "idea.md", f"## Connection\n\n{diary}".encode("utf-16"))
    for path in (sample("openclaw-diary"), disguised, tmp_path):
        assert "private conversations" in refusal(path)
        assert "canary" not in refusal(path).lower()


def test_a_diary_beside_a_daemon_is_named_and_left(tmp_path):
    copy_sample("openclaw-diary", copy_sample("daydreamer", tmp_path))
    export = read_path(tmp_path)
    assert summary(export) == expected("daydreamer")
    assert any("diary" in note for note in export.notes)


def test_a_folder_may_hold_several_daemons(tmp_path):
    for name in DAEMONS:
        copy_sample(name, tmp_path / name)
    assert len(set(keys(tmp_path))) == len(DAEMONS)
    assert len(dreams(tmp_path)) == sum(len(expected(name)["dreams"]) for name in DAEMONS)


@pytest.mark.parametrize("name", ["si2024", "sakana", "codescientist"])
def test_real_idea_files_import_whole(name):
    path = DATA / "ideas" / f"{name}.jsonl"
    renamed = {"id": "source_id", "published": "claimed_date"}
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    assert dreams(path) == [{renamed.get(k, k): v for k, v in row.items()} for row in rows]
