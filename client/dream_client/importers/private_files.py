"""Files that daemons keep beside their dreams and that must never be read as dreams."""

import re

from dream_client.importers.files import File

_DIARY_MARK = re.compile(r"<!--\s*openclaw:dreaming:|\A\s*#\s*dream diary\s*$", re.I | re.MULTILINE)
_MEMORIES = re.compile(r"\s*#\s*(daydreams memory log|daydream session log)", re.IGNORECASE)


DIARY = (
    "this is an OpenClaw dream diary or report. It retells private conversations and holds no "
    "hypotheses, so none of it is imported"
)


def why_private(file: File) -> str | None:
    keys = file.json_keys
    if _DIARY_MARK.search(file.text) or _is_openclaw_report(file):
        return DIARY
    if "dream_id" in keys and keys & {"corpus", "corpus_sha", "reviewed_at", "critic"}:
        return (
            "daydreamd's record of verdicts also holds killed dreams and ones that restate a "
            "note; push morning.md or daydreamd's home instead"
        )
    if "unit_id" in keys and keys & {"note_a", "claims_a", "verdict", "nearest"}:
        return "daydreamd's working files quote your notes; push the run's morning.md instead"
    if file.name in ("metadata.yaml", "readme.md", "dreams.jsonl.ots") and file.beside(
        "dreams.jsonl.ots"
    ):
        return "this part of a daydreamd entry is private; push the entry's folder instead"
    if _MEMORIES.match(file.text) or file.name in ("daydreamlog.md", "daydreamer-config.json"):
        return "Daydreamer's memories, log and settings are private; push its ideas folder instead"
    if "sampled_pairs" in keys and "connection" not in keys:
        return "Vault Daydream's history names your notes; push the Daydreams folder instead"
    if file.name.startswith("seed_ideas"):
        return "AI Scientist's seed ideas are written by hand and private; push ideas.json instead"
    return None


def _is_openclaw_report(file: File) -> bool:
    folders = f"{file.folder.as_posix().lower()}/"
    return "/memory/dreaming/" in folders or "/memory/.dreams/" in folders
