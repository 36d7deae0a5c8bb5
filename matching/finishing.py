"""Log coverage once every stage has finished with the dreams and papers that it describes."""

from typing import Any

from django.db.models import Max
from django.utils import timezone

from matching.arrivals import unembedded_dreams
from matching.assessing import unassessed
from matching.coverage import as_facts, from_facts, log_coverage, matched_spans
from matching.indexing import indexed_through
from matching.matcher import Matcher
from matching.models import Mention, Pair, Setup
from matching.readable import readable_dreams
from matching.searching import behind
from papers.coverage import spans
from papers.models import Paper
from timestamps.log import log_size


def log_finished_coverage(matcher: Matcher) -> None:
    """Under a long backfill the work never ends, so an earlier goal is kept until it is reached."""
    covered = as_facts(spans())
    if covered == as_facts(matched_spans()) or not readable_dreams().exists():
        return
    # Read after the spans, so that these take in every paper that the spans stand for.
    last_paper = Paper.objects.aggregate(last=Max("pk"))["last"] or 0
    latest: dict[str, Any] = {"spans": covered, "last_paper": last_paper, "log_size": log_size()}
    setup = Setup.objects.filter(digest=matcher.digest)
    earlier = setup.values_list("coverage_goal", flat=True).first()
    for goal in (latest, earlier):
        if goal and _is_reached(matcher, goal):
            setup.update(coverage_goal=None)
            log_coverage(from_facts(goal["spans"]))
            return
    if not earlier:
        setup.update(coverage_goal=latest)


def _is_reached(matcher: Matcher, goal: dict[str, Any]) -> bool:
    """The stages in their order, so that no work can pass from an unchecked one to a checked."""
    papers = Paper.objects.filter(pk__lte=goal["last_paper"])
    change = papers.aggregate(last=Max("change"))["last"] or 0
    theirs = {"dream__lt": goal["log_size"], "paper__lte": goal["last_paper"]}
    unsettled = Pair.objects.filter(settle_at__lte=timezone.now(), aside_until=None)
    named = readable_dreams().filter(pk__lt=goal["log_size"]).values("public_id")
    return not (
        indexed_through(matcher) < change
        or any(seq < goal["log_size"] for seq in unembedded_dreams(matcher))
        or (change and behind(matcher, change).filter(pk__lt=goal["log_size"]).exists())
        or Mention.objects.filter(paired=False, paper__in=papers, dream_id__in=named).exists()
        or unassessed(matcher).filter(**theirs).exists()
        or unsettled.filter(**theirs).exclude(dream__connection="").exists()
    )
