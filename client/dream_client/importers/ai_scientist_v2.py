"""AI Scientist v2's `<topic>.json`, and the `idea.json` of an experiment."""

import json

from dream_client.importers.export import Night, uncounted_night
from dream_client.importers.fields import daemon_draft
from dream_client.importers.files import File
from dream_client.importers.records import Record, json_records
from dream_client.importers.values import is_blank

FORMAT = "ai-scientist-v2"
_OWN_KEYS = {"short_hypothesis", "related_work", "experiments", "risk_factors_and_limitations"}


def recognises(file: File) -> bool:
    keys = file.json_keys
    if "connection" in keys:
        return {"name", "short_hypothesis"} <= keys
    return "short_hypothesis" in keys or ({"name", "title"} <= keys and bool(keys & _OWN_KEYS))


def read(files: list[File], notes: list[str]) -> list[Night]:
    nights = []
    # An experiment only repeats an idea, so the topic's own file comes first.
    for file in sorted(files, key=lambda file: file.name == "idea.json"):
        if "experiments" in file.folder.parts[-4:] and _is_experiment_output(file):
            continue
        ideas = json_records(file)
        dreams = [daemon_draft(_fields(idea), where, notes) for where, idea in ideas]
        nights.append(uncounted_night(FORMAT, [dream for dream in dreams if dream]))
    return nights


def _is_experiment_output(file: File) -> bool:
    in_attempt = any("_attempt_" in part for part in file.folder.parts)
    return in_attempt and file.name != "idea.json" and not file.named


def _fields(idea: Record) -> Record:
    # Nothing validates these files. Without a hypothesis, the title states the idea, as in v1.
    stated = (idea.get(key) for key in ("short_hypothesis", "title", "abstract"))
    connection = next((text for text in stated if not is_blank(text)), None)
    abstract, experiments = idea.get("abstract"), idea.get("experiments")
    steps = experiments if isinstance(experiments, list) else [experiments]
    return {
        "title": idea.get("title"),
        "connection": connection,
        "mechanism": None if abstract == connection else abstract,
        "testable_implication": "\n".join(_step(step) for step in steps if not is_blank(step)),
    }


def _step(step: object) -> str:
    if isinstance(step, dict):
        return "; ".join(f"{key}: {_inline(value)}" for key, value in step.items())
    return _inline(step)


def _inline(value: object) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
