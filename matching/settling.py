"""Bring a pair's verdict up to what is now known: restatement, versions, citations, authors.

The matcher decides the idea only where nobody else has. It adds facts to anyone's verdict.
"""

from contextlib import suppress
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from common.progress import progress_bar
from matching import verdicts
from matching.adoption import note_listed_mentions
from matching.assessing import unassessed
from matching.dating import Reader, answered_versions, date_verdict
from matching.engine.texts import Article
from matching.facts import add_facts
from matching.faults import setting_aside
from matching.fulltexts import request_full_texts
from matching.judge.asking import Judge
from matching.judge.spending import JudgeUnavailable
from matching.matcher import Matcher
from matching.models import MODELS, OPEN_GRADES, Pair, Verdict
from matching.works import idea_of
from papers.versions import version_date

_RETRY = timedelta(minutes=30)


def settle_due(matcher: Matcher, judge: Judge | None, *, early: bool, show: bool) -> int:
    """Returns the number of verdicts recorded. `early` also takes pairs that wait for a retry."""
    pairs = Pair.objects.filter(settle_at__isnull=False, protocol__isnull=False, aside_until=None)
    if not pairs.exists():
        return 0
    # Only when the dream has met this text of the paper, and all that it met is assessed.
    met = Q(dream__search__through__gte=F("paper__change")) | Q(paper=None)
    owed = unassessed(matcher).filter(dream=OuterRef("dream"))
    pairs = pairs.filter(met | Q(dream__connection=""), ~Exists(owed))
    if not early:
        pairs = pairs.filter(settle_at__lte=timezone.now())
    # Oldest paper first: prior work is on record before anything that it would rule out.
    due = list(pairs.order_by("paper__submitted_at", "pk").values_list("pk", flat=True))
    rows = pairs.select_related("dream__registrant", "paper", "verdict")
    recorded = 0
    with progress_bar("Settling", len(due), " pairs", show=show) as bar:
        for key in due:
            # A review or a redaction may come in between.
            with setting_aside(key), suppress(verdicts.Overtaken, Pair.DoesNotExist):
                recorded += _settle(rows.get(pk=key), matcher, judge)
            bar.update()
    return recorded


def _settle(pair: Pair, matcher: Matcher, judge: Judge | None) -> bool:
    verdict, finished = None, True
    # Anyone can make up a source outside arXiv, so only a person decides on one.
    if pair.dream.connection and pair.paper:
        verdict, finished = revision(pair, matcher, judge)
        if verdict:
            verdicts.record(verdict)
        request_full_texts(Pair.objects.filter(pk=pair.pk))
    # Only if nobody has asked for another look in the meantime.
    Pair.objects.filter(pk=pair.pk, settle_at=pair.settle_at).update(
        settle_at=None if finished else timezone.now() + _RETRY
    )
    return verdict is not None


def revision(pair: Pair, matcher: Matcher, judge: Judge | None) -> tuple[Verdict | None, bool]:
    """The verdict to record, if anything has changed, and whether no retry is needed."""
    verdict = _next_verdict(pair, matcher)
    finished = date_and_complete(verdict, _reader(verdict, matcher, judge))
    if pair.verdict:
        changed = verdicts.facts_of(verdict) != verdicts.facts_of(pair.verdict)
    else:
        changed = verdict.claims_something or verdict.cites is None
    return verdict if changed else None, finished


def date_and_complete(verdict: Verdict, reader: Reader) -> bool:
    """Check the paper's versions and add facts. False if a version has to be tried again."""
    paper, finished = verdict.pair.paper, True
    if paper and verdict.same_idea and not verdict.version_checked:
        held = set(paper.other_versions.values_list("pk", flat=True))
        try:
            finished = date_verdict(verdict, reader)
        except JudgeUnavailable:
            finished = False
        for fetched in paper.other_versions.exclude(pk__in=held):
            note_listed_mentions(paper, fetched)
    elif paper:
        # The paper's listing time may have given way to its true one.
        verdict.paper_date = version_date(paper, verdict.paper_version)
    add_facts(verdict)
    return finished


def _next_verdict(pair: Pair, matcher: Matcher) -> Verdict:
    standing = pair.verdict
    if standing is None or standing.by == Verdict.By.MATCHER:
        return _matchers_verdict(pair, matcher)
    verdict = verdicts.amendable(standing)
    said_no = standing.same_idea is False and not standing.claims_something
    if said_no and pair.grade in OPEN_GRADES and verdict.article != pair.work.article:
        # That no was about another abstract, and the new one is close.
        if standing.by in MODELS:
            return _matchers_verdict(pair, matcher)
        verdict.by, verdict.same_idea = Verdict.By.AMENDED, None
        verdicts.use_latest_text(verdict)
    return verdict


def _matchers_verdict(pair: Pair, matcher: Matcher) -> Verdict:
    standing, grade = pair.verdict, pair.grade
    # A revision that drops the idea does not undo the version that stated it.
    if standing and standing.same_idea and standing.protocol == matcher.protocol:
        return verdicts.amendable(standing)
    verdict = verdicts.blank(pair, matcher.protocol, Verdict.By.MATCHER)
    if verdict.article != pair.work.article:
        [again] = matcher.local.assess([(idea_of(pair.dream), verdict.article)])
        if again.grade == "same_idea":
            grade = again.grade
            verdict.content["evidence"] |= again.evidence
        else:
            verdicts.use_latest_text(verdict)
    if grade == "same_idea":
        verdict.same_topic = verdict.same_idea = True
    return verdict


def _reader(verdict: Verdict, matcher: Matcher, judge: Judge | None) -> Reader:
    idea = idea_of(verdict.pair.dream)

    def by_matcher(article: Article) -> bool | None:
        [assessment] = matcher.local.assess([(idea, article)])
        if assessment.grade != "same_idea":
            # The matcher misses many rewordings, so anyone else's reading comes first.
            others = verdict.pair.history.exclude(by=Verdict.By.MATCHER).exclude(same_idea=None)
            if (
                answered := others.filter(content__work__abstract=article.abstract)
                .order_by("pk")
                .last()
            ):
                return answered.same_idea
            if judge and (judged := judge.reader(idea)(article)) is not None:
                return judged
        return None if assessment.grade == "candidate" else assessment.grade == "same_idea"

    if verdict.by == Verdict.By.MATCHER:
        return by_matcher
    if judge and verdict.by == Verdict.By.JUDGE and verdict.protocol == judge.protocol:
        return judge.reader(idea)
    return answered_versions(verdict)
