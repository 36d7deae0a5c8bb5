"""Which importer reads which file."""

from pathlib import Path
from typing import Protocol

from dream_client.importers import (
    ai_scientist_v1,
    ai_scientist_v2,
    anima,
    daydreamd_morning,
    daydreamd_registry,
    daydreamer,
    plain,
    vault_daydream,
)
from dream_client.importers.export import CannotImport, Draft, Export, Night
from dream_client.importers.files import MARKDOWN_SUFFIXES, File, walk
from dream_client.importers.private_files import DIARY, why_private


class Importer(Protocol):
    FORMAT: str

    def recognises(self, file: File) -> bool: ...

    def read(self, files: list[File], notes: list[str]) -> list[Night]: ...


DAEMONS: tuple[Importer, ...] = (
    anima,
    daydreamd_morning,
    daydreamd_registry,
    daydreamer,
    vault_daydream,
    ai_scientist_v2,
    ai_scientist_v1,
)


def read_path(path: Path) -> Export:
    """Read the dreams in a file or folder, or raise CannotImport."""
    notes: list[str] = []
    try:
        if path.is_dir():
            found = _sort_folder(path, notes)
        elif path.is_file():
            found = _sort_file(File(path, named=True))
        else:
            cause = "not a regular file" if path.exists() else "no such file or folder"
            raise CannotImport(f"{path}: {cause}")
    except OSError as error:
        raise CannotImport(f"{path}: cannot be read ({error.strerror})") from None
    nights = []
    for importer, files in found.items():
        nights += importer.read(files, notes)
        notes += (
            f"{file}: not UTF-8, so read as Windows-1252; check accented letters"
            for file in files
            if file.encoding_guessed
        )
    nights = _without_repeats(nights, notes)
    return Export(", ".join(each.FORMAT for each in found), nights, list(dict.fromkeys(notes)))


def _daemon_of(file: File) -> Importer | None:
    return next((daemon for daemon in DAEMONS if daemon.recognises(file)), None)


def _sort_file(file: File) -> dict[Importer, list[File]]:
    if reason := why_private(file):
        raise CannotImport(f"{file}: {reason}")
    return {_daemon_of(file) or plain: [file]}


def _sort_folder(folder: Path, notes: list[str]) -> dict[Importer, list[File]]:
    found: dict[Importer, list[File]] = {}
    private: list[str] = []
    others: list[File] = []
    for file in walk(folder, notes):
        try:
            if reason := why_private(file):
                private.append(f"{file}: {reason}")
            elif daemon := _daemon_of(file):
                found.setdefault(daemon, []).append(file)
            elif plain.recognises(file):
                others.append(file)
            elif plain.resembles(file):
                notes.append(f"{file}: left out, as it may be no dream; push it by name if it is")
            elif file.suffix not in MARKDOWN_SUFFIXES and not file.head:
                notes.append(f"{file}: the file is empty")
        except CannotImport as error:
            notes.append(f"{error}; the file is left out")
    if found:
        # The rest of a daemon's folder is what it reads, not what it dreamt.
        notes += (f"{file}: left out, as it is no daemon's; push it by name" for file in others)
        notes += [remark for remark in private if remark.endswith(DIARY)][:1]
    elif others:
        found[plain] = others
        notes += private
    elif private:
        raise CannotImport("; ".join([private[0], *notes[:3]]))
    else:
        causes = notes[:3] or ["docs/formats.md lists the formats"]
        raise CannotImport(f"{folder}: no dreams in a known format. " + "; ".join(causes))
    return found


def _without_repeats(nights: list[Night], notes: list[str]) -> list[Night]:
    firsts: dict[tuple[str, ...], Draft] = {}
    merged: dict[str, Night] = {}
    repeats = 0
    for night in nights:
        kept = merged.setdefault(night.key, Night(night.key, [], night.details))
        kept.cut += night.cut
        for dream in night.dreams:
            first = firsts.setdefault(dream.texts, dream)
            if first is dream:
                kept.dreams.append(dream)
                continue
            repeats += 1
            first.seal |= dream.seal
            if first.keep is None:
                first.keep, first.known = dream.keep, dream.known
    if repeats:
        notes.append(f"Repeats of an earlier dream, left out: {repeats}")
    return [n for n in merged.values() if n.dreams or n.details.counts or n.details.cost]
