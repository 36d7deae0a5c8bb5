"""Reports that the operator shows under /backtests/. They are stored as data, never as markup."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from django.utils import timezone
from django.utils.text import slugify
from pydantic import ValidationError

from common.errors import RegistryError
from dream_client.content import DreamContent, explain
from dream_client.importers import Draft
from matching.matcher import Matcher, local_matcher
from scores.backtest import page
from scores.backtest.document import document
from scores.backtest.files import REPORT_JSON
from scores.backtest.ideas import Dates, IdeaSet, entrants_of
from scores.backtest.models import Published
from scores.backtest.running import Backtest
from scores.backtest.shape import Document

_SLUG = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")
_LONGEST_TITLE = 200


def read_report(path: Path) -> Document:
    """From a backtest's folder, or from its JSON."""
    path = path / REPORT_JSON if path.is_dir() else path
    try:
        return Document.model_validate_json(path.read_bytes())
    except OSError as error:
        raise RegistryError(f"{path} cannot be read: {error.strerror}") from None
    except ValidationError as error:
        problem = explain(error).removeprefix("dream: ")[:300]
        raise RegistryError(f"{path} is not the JSON that `backtest` writes: {problem}") from None


def publish(
    report: Document, name: str | None = None, title: str | None = None, *, replace: bool = False
) -> Published:
    slug = slugify("-".join(each.name for each in report.sets))[:80] if name is None else name
    if not _SLUG.fullmatch(slug):
        raise RegistryError("--name must be at most 80 lower-case letters, digits and hyphens")
    title = page.title(report)[:_LONGEST_TITLE] if title is None else title.strip()
    if not (0 < len(title) <= _LONGEST_TITLE and title.isprintable()):
        raise RegistryError(f"--title must be one line of at most {_LONGEST_TITLE} characters")
    try:
        page.self_contained(report)
    except (ArithmeticError, LookupError, StopIteration, TypeError, ValueError) as error:
        raise RegistryError(f"the report's figures do not fit together: {error!r}") from None
    row = {"title": title, "report": report.model_dump_json(), "published_at": timezone.now()}
    if replace:
        return Published.objects.update_or_create(slug=slug, defaults=row)[0]
    published, new = Published.objects.get_or_create(slug=slug, defaults=row)
    if not new:
        raise RegistryError(f"/backtests/{slug}/ is taken. Give another --name, or --replace.")
    return published


def unpublish(name: str) -> None:
    if not _SLUG.fullmatch(name) or not Published.objects.filter(slug=name).delete()[0]:
        names = ", ".join(Published.objects.order_by("slug").values_list("slug", flat=True))
        raise RegistryError(f"No report is published as {name!r}. There are: {names or 'none'}.")


def publish_example(
    ideas: Sequence[DreamContent], frozen: datetime, margin_days: int = 30
) -> Published:
    """The demo's report: a real run of these ideas against the papers held. Safe to repeat."""
    if found := Published.objects.filter(slug="example").first():
        return found
    entrants = entrants_of([Draft(content) for content in ideas])
    examples = IdeaSet("example", Dates(frozen, margin_days), entrants, len(entrants))
    backtest = Backtest(Matcher(local_matcher()), judge=None)
    results, _ = backtest.run([examples], {})
    return publish(document(backtest, results), "example", "A backtest of invented ideas")
