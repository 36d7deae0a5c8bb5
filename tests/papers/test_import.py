import gzip
from datetime import UTC, datetime
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from papers import importing
from papers.coverage import reach, spans
from papers.models import Paper
from tests.papers.examples import ago, daily_rows, jsonl, row


@pytest.fixture
def file(tmp_path):
    return tmp_path / "papers.jsonl"


def test_real_months_import_as_one_sample(figures, shared_data):
    months = [shared_data / f"arxiv/corpus/papers-2023-0{month}.jsonl.gz" for month in (1, 2)]
    result = figures("import_papers", *months)
    assert result["new"] == sum(len(gzip.decompress(m.read_bytes()).splitlines()) for m in months)
    [span] = spans()
    assert (span.start.month, span.complete) == (1, False)
    assert reach(ago(0)) == datetime(2023, 1, 3, tzinfo=UTC)
    assert reach(ago(0), complete=True) is None


def test_a_few_papers_cover_nothing(figures, file):
    file.write_text(jsonl([row(1, ago(1000)), row(2, ago(500)), row(3, ago(1))]))
    assert figures("import_papers", file)["new"] == 3
    assert (spans(), reach(ago(0))) == ([], None)


def test_strays_and_empty_months_are_not_covered(figures, file):
    rows = [row(9999, ago(2000)), *daily_rows(200, 170), *daily_rows(60, 30, 1000)]
    file.write_text(jsonl(rows))
    figures("import_papers", file)
    assert reach(ago(0)).date() == ago(60).date()
    assert reach(ago(100)) is None
    assert reach(ago(180)).date() == ago(200).date()


def test_bad_lines_are_named_and_the_rest_is_imported(figures, file):
    bad = [row(3, title=None), row(4, id=2405.0004), row(5, created="soon"), row(6, abstract="\0")]
    text = jsonl([row(1)]) + "{oops\n\n" + jsonl(bad) + "x" * 5_000_000 + "\n"
    file.write_bytes(text.encode() + b'{"title": "\xe9"}\n' + jsonl([row(7)]).encode())
    result = figures("import_papers", file)
    assert (result["new"], result["bad_lines"]) == (2, 7)
    problems = {2: "not JSON", 4: '"title"', 5: '"id"', 6: '"versions"', 7: '"abstract"'}
    for number, problem in (problems | {8: "longer than", 9: "not UTF-8"}).items():
        assert f"{file}, line {number}: {problem}" in result["warnings"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(figures, file, encoding):
    file.write_text(jsonl([row(1, title="Café"), row(2)]).strip(), encoding, newline="\r\n")
    assert figures("import_papers", file)["new"] == 2
    assert Paper.objects.filter(title="Café").exists()


def test_other_files_in_a_folder_are_ignored(db, tmp_path):
    (tmp_path / "README.md").write_text("Papers")
    (tmp_path / "manifest.json").write_text('{"files": 2}')
    (tmp_path / "snapshot.json").write_text(jsonl([row(1)]))
    (tmp_path / "more.jsonl.gz").write_bytes(gzip.compress(jsonl([row(2)]).encode()))
    out = StringIO()
    call_command("import_papers", tmp_path, stdout=out, verbosity=0)
    assert "2 new" in out.getvalue()
    assert "`match`" in out.getvalue().splitlines()[-1]


def test_a_finished_file_is_skipped_until_it_changes(figures, file):
    file.write_text(jsonl([row(1)]))
    figures("import_papers", file)
    assert figures("import_papers", file)["skipped_files"] == 1
    file.write_text(jsonl([row(1), row(2)]))
    result = figures("import_papers", file)
    assert (result["new"], result["unchanged"]) == (1, 1)


def test_an_interrupted_import_goes_on_where_it_stopped(figures, file, monkeypatch):
    file.write_text(jsonl(daily_rows(39, 10)))
    monkeypatch.setattr(importing, "LINES_A_BATCH", 50)
    store = importing.store_papers

    def interrupted(records):
        if Paper.objects.count() == 100:
            raise KeyboardInterrupt
        return store(records)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(importing, "store_papers", interrupted)
        figures("import_papers", file)
    assert spans() == []
    result = figures("import_papers", file)
    assert (result["new"], result["unchanged"], result["held"]) == (50, 0, 150)
    assert reach(ago(0)).date() == ago(39).date()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_truncated_file_fails_and_keeps_what_was_read(figures, file, pack):
    file.write_bytes(pack(jsonl(daily_rows(300, 1)).encode())[:-40])
    for _ in range(2):
        with pytest.raises(CommandError, match="cut short"):
            figures("import_papers", file)
    assert Paper.objects.count() > 1000
    assert spans() == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b"", "no line holds a paper"),
        (b"id,title\n1,2\n", "no line holds a paper"),
        (b"PK\x03\x04", "unzip"),
        (b"\x1f\x8b" + bytes(30), "damaged"),
    ],
)
def test_a_useless_file_fails_without_stopping_the_others(figures, file, content, message):
    if content is not None:
        file.write_bytes(content)
    good = file.with_name("good.jsonl")
    good.write_text(jsonl([row()]))
    with pytest.raises(CommandError, match=message):
        figures("import_papers", file, good)
    assert Paper.objects.count() == 1


def test_a_future_paper_imports_with_a_warning(figures, file):
    file.write_text(jsonl([row(1, ago(-30))]))
    result = figures("import_papers", file)
    assert (result["new"], result["future"]) == (1, 1)
    assert "line 1: warning: 2405.00001 is dated in the future" in result["warnings"]


def test_a_selection_from_the_snapshot_covers_only_what_it_took(figures, file, monkeypatch):
    monkeypatch.setattr(importing, "SNAPSHOT_PAPERS", 100)
    revised = row(9000, ago(2000), update_date=str(ago(5).date()))
    rows = [*daily_rows(400, 300), revised, row(9001, ago(310), categories="hep-th")]
    file.write_text(jsonl(rows))
    result = figures("import_papers", file, "--years", 1, "--watched")
    assert (result["new"], result["left_out"]) == (66 * 5 + 1, 35 * 5 + 1)
    assert [(s.start.date(), s.end.date(), s.categories, s.complete) for s in spans()] == [
        (ago(365).date(), ago(306).date(), name, True) for name in ("cs", "stat")
    ]
    assert figures("import_papers", file)["new"] == result["left_out"]
