"""Fill the demo's home with invented dreams and papers, taken through the real matcher."""

import json
from datetime import datetime, timedelta
from importlib.resources import files
from io import StringIO
from itertools import groupby
from typing import Any

from django.core.management import call_command
from django.utils import timezone

from accounts.models import User
from accounts.tokens import create_token
from accounts.users import user_with_handle
from dream_client.content import DreamContent, RunDetails, Seal, SealedDream
from dream_client.record import canonical, repeat_key, sha256
from dreams.intake import Submission, register_dream, register_run
from dreams.models import Dream
from dreams.ownership import reveal, withdraw
from matching.models import Pair, Verdict
from matching.review.answering import Review, case_of, submit_review
from matching.review.queue import Reviewer
from papers.coverage import Span, record_span
from papers.records import PaperRecord
from papers.store import store_papers
from scores.backtest.publishing import publish_example
from timestamps.publishing import checkpoint

Example = dict[str, Any]
_KEPT_SEALED = {"connection": "An example of a dream that its owner keeps sealed."}
_FROZEN_DAYS_AGO = 480
_STAGING = ("key", "days_ago", "revealed_days_ago", "parents")


def fill_demo() -> str:
    """Safe to repeat: what is there already stays. Returns a reviewer's token."""
    examples = json.loads(files(__package__).joinpath("demo_examples.json").read_text("utf-8"))
    owner, reviewer = user_with_handle("example"), user_with_handle("example-reviewer")
    reviewer.is_reviewer = True
    reviewer.save()
    dreams = _register(owner, examples["dreams"], examples["runs"])
    papers = [
        _paper(number, example, _ago(owner, example["days_ago"]), dreams)
        for number, example in enumerate(examples["papers"], 1)
    ]
    store_papers(papers)
    first = min(paper.submitted_at for paper in papers)
    record_span(Span(first, _ago(owner, 0), "cs.LG", "examples", complete=False))
    # Decoys are seeded from a checkpoint.
    checkpoint()
    call_command("match", stdout=StringIO())
    for paper, example in zip(papers, examples["papers"], strict=True):
        if answers := dict(example.get("review", {})):
            _review(reviewer, dreams[answers.pop("dream")], paper, answers)
    call_command("match", stdout=StringIO(), verbosity=0)
    checkpoint()
    _publish_backtest(examples["dreams"], _ago(owner, _FROZEN_DAYS_AGO))
    reviewer.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())
    return create_token(reviewer, "demo")


def _ago(owner: User, days: float) -> datetime:
    return owner.joined_at.replace(microsecond=0) - timedelta(days=days)


def _register(owner: User, examples: list[Example], runs: list[Example]) -> dict[str, Dream]:
    dreams: dict[str, Dream] = {}
    reported = {run.pop("days_ago"): run for run in runs}
    oldest_first = sorted(examples, key=lambda example: -example["days_ago"])
    for days, group in groupby(oldest_first, key=lambda example: example["days_ago"]):
        night = list(group)
        details = RunDetails(generator=night[0]["generator"], **reported.get(days, {}))
        sent = [_submission(example, dreams) for example in night]
        run, _ = register_run(owner, sent, details, f"example-{days}", _ago(owner, days))
        for example, public_id in zip(night, run.dream_ids, strict=True):
            dreams[example["key"]] = Dream.objects.get(public_id=public_id)
    register_dream(owner, _sealed(_KEPT_SEALED, generator="example-daemon"), _ago(owner, 30))
    for example in examples:
        if days := example.get("revealed_days_ago"):
            reveal(owner, dreams[example["key"]], _body(_content(example)), _ago(owner, days))
    withdraw(owner, dreams["vague"], "Too vague to be tested.", _ago(owner, 20))
    return dreams


def _content(example: Example) -> Example:
    return {name: value for name, value in example.items() if name not in _STAGING}


def _submission(example: Example, earlier: dict[str, Dream]) -> Submission:
    if "revealed_days_ago" in example:
        return _sealed(_content(example), generator=example["generator"], arm=example["arm"])
    parents = [earlier[key].public_id for key in example.get("parents", [])]
    return DreamContent.model_validate({**_content(example), "parents": parents})


def _body(content: Example) -> bytes:
    """The salt is fixed, so that a second start can reveal what the first one sealed."""
    return canonical({**content, "salt": "0" * 32})


def _sealed(content: Example, generator: str, arm: str | None = None) -> SealedDream:
    seal = Seal(
        body_sha256=sha256(_body(content)).hex(), repeat_key=repeat_key(b"example", content)
    )
    return SealedDream(sealed=seal, generator=generator, arm=arm)


def _paper(number: int, example: Example, at: datetime, dreams: dict[str, Dream]) -> PaperRecord:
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


def _review(reviewer: User, dream: Dream, paper: PaperRecord, answers: Example) -> None:
    pairs = Pair.objects.filter(dream=dream, paper__arxiv_id=paper.arxiv_id)
    # What a visitor has answered since stays, and so does a dream that they had removed.
    pairs = pairs.exclude(history__by=Verdict.By.REVIEWER).exclude(dream__connection="")
    if pair := pairs.first():
        review = Review(state=case_of(pair).state, same_topic=True, **answers)
        submit_review(pair, Reviewer(reviewer), review)


def _publish_backtest(examples: list[Example], frozen: datetime) -> None:
    ideas = [_content(example) for example in examples if not example.get("control")]
    publish_example([DreamContent.model_validate(idea) for idea in ideas], frozen)
