"""Reviews as labels, and their export as a set that `evaluate` reads."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from common.errors import RegistryError
from matching.models import INDEPENDENT_PEOPLE, MODELS, PEOPLE, Verdict
from matching.works import idea_of

_FILES = ("dreams.jsonl", "papers.jsonl", "labels.jsonl")
_CREDITS = {
    "reviewer": "by a reviewer of the registry",
    "guest": "by an outsider whom the operator invited",
    "owner": "by the dream's own registrant",
    "model": "model-labelled, and checked by no person",
}


def labelling_verdicts(by: Sequence[str]) -> list[Verdict]:
    """The latest for each pair; an independent person's before the owner's or a model's."""
    rows = (
        Verdict.objects.filter(by__in=by, same_idea__isnull=False, pair__paper__isnull=False)
        .exclude(pair__dream__connection="")
        # A logged verdict without a body was redacted.
        .exclude(entry__isnull=False, entry__body__isnull=True)
        .select_related("pair__dream", "pair__paper")
    )
    ranked = sorted(rows, key=lambda one: (one.by in INDEPENDENT_PEOPLE, one.by in PEOPLE, one.pk))
    return sorted({one.pair_id: one for one in ranked}.values(), key=lambda one: one.pair_id)


def _label(verdict: Verdict) -> str:
    answers = ("same_idea", "contradicts", "same_topic")
    return next((name for name in answers if getattr(verdict, name)), "unrelated")


def export_reviews(directory: Path, *, with_models: bool) -> dict[str, int]:
    """Returns the number of labels by who gave them. Reasons and names are left out."""
    found = labelling_verdicts((*PEOPLE, *MODELS) if with_models else PEOPLE)
    if not found:
        raise RegistryError("no pair has been reviewed yet, so there is nothing to export")
    dreams, papers, labels = {}, {}, []
    for verdict in found:
        dream, work = verdict.pair.dream, verdict.content["work"]
        # With its version, since two reviews may have seen two abstracts.
        paper = f"{verdict.pair.work.arxiv_id}v{work['version']}"
        dreams[dream.public_id] = {"id": dream.public_id, **asdict(idea_of(dream))}
        papers[paper] = {"id": paper, **asdict(verdict.article)}
        labels.append(
            {
                "dream": dream.public_id,
                "paper": paper,
                "label": _label(verdict),
                "labelled_by": "model" if verdict.by in MODELS else verdict.by,
            }
        )
    counts = dict(Counter(label["labelled_by"] for label in labels))
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if held := [name for name in (*_FILES, "SOURCE.md") if (directory / name).exists()]:
            raise RegistryError(f"{directory} holds a {held[0]} already: name a new folder")
        for name, rows in zip(_FILES, (dreams.values(), papers.values(), labels), strict=True):
            (directory / name).write_text(_lines(rows))
        (directory / "SOURCE.md").write_text(_source(counts))
    except OSError as error:
        raise RegistryError(f"{directory} cannot be written: {error.strerror}") from error
    return counts


def _lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def _source(counts: dict[str, int]) -> str:
    credits = "".join(f"- `{by}`: {count:,}, {_CREDITS[by]}.\n" for by, count in counts.items())
    return (
        "# Reviews from a Dream Registry\n\n"
        f"`labelled_by` says who gave each label:\n\n{credits}\n"
        "The queue puts the likeliest hits first, so the shares of the labels are no base rates.\n"
        "The dreams are CC BY 4.0. Titles and abstracts are arXiv's metadata.\n"
    )
