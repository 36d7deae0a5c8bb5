"""A report as words, plots and tables. templates/scores/report.html lays them out."""

from scores.exhibits import answer, hits, methods, nulls
from scores.exhibits.layout import Presentation
from scores.report.shape import Report

__all__ = ["Presentation", "present"]


def present(report: Report, csv_base: str | None = None, prefix: str = "") -> Presentation:
    """Each table's CSV is at `csv_base` + NAME.csv. With no base, it is inside its link.

    `prefix` begins every HTML id, for a page with several reports.
    """
    sections = [
        hits.hit_rates(report),
        nulls.chance(report),
        hits.lead_times(report),
        *nulls.matcher(report),
        *methods.comparisons(report),
        *methods.output(report),
    ]
    shown = sections if report.counts.dreams or report.funnels else []
    return Presentation(answer.sentences(report.headline), shown, csv_base, prefix)
