"""The AI Scientist's `templates/<name>/ideas.json`."""

from dream_client.importers.export import CannotImport, Night, uncounted_night
from dream_client.importers.fields import daemon_draft
from dream_client.importers.files import File
from dream_client.importers.records import Record, json_records
from dream_client.importers.values import field_name

FORMAT = "ai-scientist-v1"


def recognises(file: File) -> bool:
    keys = file.json_keys
    return (
        "title" in keys
        and "connection" not in keys
        and ({"name", "experiment"} <= keys or {"interestingness", "feasibility"} <= keys)
    )


def read(files: list[File], notes: list[str]) -> list[Night]:
    return [_night(file, notes) for file in files]


def _night(file: File, notes: list[str]) -> Night:
    ideas = list(json_records(file))
    seed_file = file.beside("seed_ideas.json")
    if seed_file is None or not seed_file.text.strip():
        raise CannotImport(
            f"{file}: an AI Scientist idea file starts with your own seed ideas, and only "
            "seed_ideas.json tells which they are. Put it beside this file (holding [] if "
            "there were none)"
        )
    seeds = {name for _, seed in json_records(seed_file) for name in _names(seed)}
    dreams = []
    for where, idea in ideas:
        if _names(idea) & seeds:
            notes.append(f"{where}: left out, as it is a seed idea")
        elif field_name(idea.get("novel")) in ("false", "no", "0"):
            notes.append(f"{where}: left out, as the literature check found it not novel")
        else:
            title, test = idea.get("title"), idea.get("experiment")
            given = {"title": title, "connection": title, "testable_implication": test}
            if dream := daemon_draft(given, where, notes):
                dreams.append(dream)
    return uncounted_night(FORMAT, dreams)


def _names(idea: Record) -> set[tuple[str, str]]:
    """The title counts too, for a seed that was renamed after the run."""
    return {(key, field_name(idea[key])) for key in ("name", "title") if idea.get(key)}
