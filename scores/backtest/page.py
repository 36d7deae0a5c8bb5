"""A report as HTML: on the site, or as one file that needs nothing else."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string

from scores.backtest.shape import Document
from scores.backtest.tables import comparison_in_words
from scores.exhibits import present
from scores.exhibits.words import rate_text

_STYLES = ("site.css", "scores.css", "backtests.css")


def context(document: Document) -> dict[str, Any]:
    """For backtests/report.html."""
    table = comparison_in_words(document.comparison) if document.comparison else [[]]
    return {
        "document": document,
        "comparison": {"names": table[0], "rows": table[1:]},
        "sets": [
            (each, rate_text(each.known_share), present(each.statistics, prefix=f"set-{number}-"))
            for number, each in enumerate(document.sets, 1)
        ],
    }


def title(document: Document) -> str:
    return "Backtest of " + ", ".join(each.name for each in document.sets)


def self_contained(document: Document) -> str:
    folder = Path(settings.ASSETS) / "static"
    styles = "\n".join((folder / name).read_text("utf-8") for name in _STYLES)
    more = {"title": title(document), "styles": styles}
    return render_to_string("backtests/file.html", context(document) | more)
