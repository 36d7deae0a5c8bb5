"""Fill the demo's home with invented dreams and papers, taken through the real matcher."""

import json
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any

from django.utils import timezone

from accounts.models import User
from accounts.tokens import create_token
from accounts.users import user_with_handle
from dream_client.content import DreamContent, Seal, SealedDream
from dream_client.record import make_body, repeat_key, sha256
from dreams.intake import register_dream
from dreams.models import Dream
from dreams.ownership import withdraw
from matching.jobs import match
from papers.coverage import Span, record_span
from papers.records import PaperRecord
from papers.store import store_papers
from timestamps.publishing import checkpoint

_KEPT_SEALED = {"connection": "An example of a dream that its owner keeps sealed."}


def fill_demo() -> str:
    """Safe to repeat: what is there already stays. Returns a reviewer's token."""
    examples = json.loads(files(__package__).joinpath("demo_examples.json").read_text("utf-8"))
    owner = user_with_handle("example")

    def ago(days: float) -> datetime:
        return owner.joined_at.replace(microsecond=0) - timedelta(days=days)

    dreams: dict[str, Dream] = {}
    for example in sorted(examples["dreams"], key=lambda dream: -dream["days_ago"]):
        fields = {name: example[name] for name in example if name not in ("key", "days_ago")}
        content = DreamContent.model_validate(fields)
        dreams[example["key"]], _ = register_dream(owner, content, ago(example["days_ago"]))
    _add_sealed(owner, ago(30))
    vaguest = min(dreams.values(), key=lambda dream: len(dream.connection + dream.mechanism))
    withdraw(owner, vaguest, "Too vague to be tested.", ago(20))
    papers = [
        _paper(number, example, ago(example["days_ago"]), dreams)
        for number, example in enumerate(examples["papers"], 1)
    ]
    store_papers(papers)
    first = min(paper.submitted_at for paper in papers)
    record_span(Span(first, ago(0), "cs.LG", "examples", complete=False))
    match(show=True)
    checkpoint()
    reviewer = user_with_handle("example-reviewer")
    reviewer.is_reviewer = True
    reviewer.save()
    reviewer.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
    return create_token(reviewer, "demo")


def _add_sealed(owner: User, at: datetime) -> None:
    seal = Seal(
        body_sha256=sha256(make_body(_KEPT_SEALED)).hex(),
        repeat_key=repeat_key(b"example", _KEPT_SEALED),
    )
    register_dream(owner, SealedDream(sealed=seal, generator="example-daemon"), at)


def _paper(
    number: int, example: dict[str, Any], at: datetime, dreams: dict[str, Dream]
) -> PaperRecord:
    texts = {name: example.get(name, "") for name in ("abstract", "comments")}
    for key, dream in dreams.items():
        texts = {
            name: text.replace(f"{{{{{key}}}}}", dream.public_id) for name, text in texts.items()
        }
    return PaperRecord(
        arxiv_id=f"example/{number:07d}",
        title=example["title"],
        submitted_at=at,
        categories=example["categories"],
        **texts,
    )
