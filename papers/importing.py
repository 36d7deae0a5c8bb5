"""Importing paper files, resumably and in bounded memory."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

from django.db import transaction
from django.utils import timezone

from common.locks import job_lock
from common.progress import progress_bar
from papers.categories import ALL, in_sets
from papers.coverage import Span, record_span
from papers.formats.kaggle import Line
from papers.intervals import dense_runs, midnight, years_before
from papers.models import ImportedFile
from papers.paperfiles import BadFile, find_files, parse, read_lines
from papers.records import PaperRecord
from papers.store import Stored, store_papers

LINES_A_BATCH = 2000
# arXiv passed two million papers in 2022. Any smaller file is a selection from it.
SNAPSHOT_PAPERS = 2_000_000
# Papers submitted in a snapshot's last week may have been listed only after it was made.
_LATE_LISTING = timedelta(days=7)
_WARNINGS_A_FILE = 100


@dataclass(frozen=True)
class Selection:
    """Which papers to take. The default is all of them."""

    years: int | None = None
    sets: tuple[str, ...] = ()


@dataclass
class Imported:
    stored: Stored = field(default_factory=Stored)
    files: int = 0
    skipped_files: int = 0
    bad_lines: int = 0
    left_out: int = 0
    future: int = 0
    failures: list[str] = field(default_factory=list)


def import_paths(
    paths: Sequence[Path],
    selection: Selection,
    warn: Callable[[str], None],
    *,
    show_progress: bool = False,
) -> Imported:
    """A file that fails is named in the result, and does not stop the others."""
    result = Imported()
    sizes: dict[Path, int] = {}
    for path in paths:
        with _noting_failure(path, result):
            sizes |= {file: file.stat().st_size for file in find_files(path)}
    done = 0
    with progress_bar("Importing papers", sum(sizes.values()), "B", show=show_progress) as bar:

        def show(position: int) -> None:
            bar.update(done + position - bar.n)

        def warn_beside_bar(message: str) -> None:
            with bar.external_write_mode():
                warn(message)

        for path, size in sizes.items():
            with _noting_failure(path, result), job_lock(f"import {_key(path)}"):
                _FileImport(path, selection, result, warn_beside_bar).run(show)
            show(size)
            done += size
    return result


@contextmanager
def _noting_failure(path: Path, result: Imported) -> Iterator[None]:
    try:
        yield
    except BadFile as error:
        result.failures.append(f"{path}: {error}")
    except (FileNotFoundError, PermissionError) as error:
        result.failures.append(f"{path}: {error.strerror}")


def _key(path: Path) -> str:
    return os.fsencode(path.resolve()).decode(errors="backslashreplace")


class _FileImport:
    def __init__(
        self, path: Path, selection: Selection, result: Imported, warn: Callable[[str], None]
    ) -> None:
        self.path, self.selection, self.result, self._warn = path, selection, result, warn
        self.now = timezone.now()
        self.since = years_before(self.now.date(), selection.years) if selection.years else date.min
        self.warnings = 0
        self.batch: list[PaperRecord] = []
        self.state = self._load_state()

    def run(self, show: Callable[[int], None]) -> None:
        state = self.state
        if state.finished:
            self.result.skipped_files += 1
            if state.bad_lines:
                self._warn(f"{self.path}: imported before, but for {state.bad_lines:,} bad lines")
            return
        self.result.files += 1
        try:
            for text in islice(read_lines(self.path, show), state.lines, None):
                state.lines += 1
                if text.strip():
                    self._read(text)
                if state.lines % LINES_A_BATCH == 0:
                    self._save()
        except BadFile:
            self._save()
            raise
        self._save()
        if not state.good_lines:
            raise BadFile("no line holds a paper; the file must have one JSON object a line")
        with transaction.atomic():
            for span in self._spans():
                record_span(span)
            state.finished = True
            state.save()

    def _load_state(self) -> ImportedFile:
        status = self.path.stat()
        fingerprint = f"{status.st_size} {status.st_mtime_ns} {self.selection}"
        if not self.path.is_file():  # A pipe never gives the same lines twice.
            fingerprint += f" {self.now}"
        key = _key(self.path)
        with suppress(ImportedFile.DoesNotExist):
            return ImportedFile.objects.get(path=key, fingerprint=fingerprint)
        ImportedFile.objects.filter(path=key).delete()
        return ImportedFile(path=key, fingerprint=fingerprint)

    def _read(self, text: str) -> None:
        try:
            line = parse(text)
        except ValueError as error:
            self.state.bad_lines += 1
            self.result.bad_lines += 1
            self._warn_of_line(str(error))
            return
        self.state.good_lines += 1
        if self._wanted(line):
            self._take(line.record)
        else:
            self.result.left_out += 1

    def _wanted(self, line: Line) -> bool:
        # By last change, as OAI-PMH selects, so that a backfill can carry on from `since`.
        sets = self.selection.sets
        return line.modified >= self.since and (not sets or in_sets(line.record.categories, sets))

    def _take(self, record: PaperRecord) -> None:
        self.batch.append(record)
        day = record.submitted_at.date().isoformat()
        if record.submitted_at > self.now:
            self.result.future += 1
            self._warn_of_line(f"warning: {record.arxiv_id} is dated in the future ({day})")
        self.state.days[day] = self.state.days.get(day, 0) + 1
        for category in record.categories.split():
            self.state.categories[category] = self.state.categories.get(category, 0) + 1

    def _warn_of_line(self, message: str) -> None:
        self.warnings += 1
        if self.warnings <= _WARNINGS_A_FILE:
            self._warn(f"{self.path}, line {self.state.lines}: {message}")
        elif self.warnings == _WARNINGS_A_FILE + 1:
            self._warn(f"{self.path}: further such lines are only counted")

    def _save(self) -> None:
        # Papers first: a crash between the two writes only repeats a batch.
        self.result.stored += store_papers(self.batch)
        self.batch = []
        if self.state.good_lines:
            self.state.save()

    def _spans(self) -> Iterator[Span]:
        state = self.state
        whole = state.good_lines >= SNAPSHOT_PAPERS and state.bad_lines * 1000 <= state.good_lines
        taken = sum(state.days.values())
        main = " ".join(name for name, n in state.categories.items() if n * 10 >= taken)
        main = main or max(state.categories, key=state.categories.get, default="")
        for run in dense_runs({date.fromisoformat(day): n for day, n in state.days.items()}):
            start, end = max(run.start, midnight(self.since)), min(run.end, self.now)
            if whole:
                for set_spec in self.selection.sets or [ALL]:
                    yield Span(start, end - _LATE_LISTING, set_spec, "snapshot", complete=True)
            elif main:
                yield Span(start, end, main, "import", complete=False)
