"""Bring a pair's verdict up to what is now known: restatement, versions, citations, authors.

The matcher decides the idea only where nobody else has. It adds facts to anyone's verdict.
"""

from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from common.progress import progress_bar
from matching import verdicts
from matching.adoption import dreams_named_by
from matching.authorship import shared_author
from matching.dating import Reader, answered_versions, date_verdict, version_date
from matching.engine.texts import Article
from matching.judge.asking import Judge
from matching.judge.spending import JudgeUnavailable
from matching.matcher import MOST_DREAMS_ADOPTED, Matcher
from matching.mentions import REGISTRY
from matching.models import PEOPLE, Pair, Verdict
from matching.works import idea_of

_RETRY = timedelta(minutes=30)


def settle_due(matcher: Matcher, judge: Judge | None, *, early: bool, show: bool) -> int:
    """Returns the number of verdicts recorded. `early` also takes pairs that wait for a retry."""
    pairs = Pair.objects.filter(settle_at__isnull=False, protocol__isnull=False)
    if not early:
        pairs = pairs.filter(settle_at__lte=timezone.now())
    # Oldest paper first: prior work is on record before anything that it would rule out.
    due = list(pairs.order_by("paper__submitted_at", "pk").values_list("pk", flat=True))
    recorded = 0
    with progress_bar("Settling", len(due), " pairs", show=show) as bar:
        for key in due:
            pair = Pair.objects.select_related("dream__registrant", "paper", "verdict").get(pk=key)
            with suppress(verdicts.Overtaken):
                recorded += _settle(pair, matcher, judge)
            bar.update()
    return recorded


def _settle(pair: Pair, matcher: Matcher, judge: Judge | None) -> bool:
    standing, finished, changed = pair.verdict, True, False
    if pair.dream.connection:
        if standing is None or standing.by == Verdict.By.MATCHER:
            verdict = _matchers_verdict(pair, matcher)
        else:
            verdict = verdicts.amendable(standing)
        if verdict.same_idea and not verdict.version_checked:
            try:
                finished = date_verdict(verdict, _reader(verdict, matcher, judge))
            except JudgeUnavailable:
                finished = False
        elif pair.paper:
            # The paper's listing time may have given way to its true one.
            verdict.paper_date = version_date(pair.paper, verdict.paper_version)
        add_facts(verdict)
        if standing:
            changed = verdicts.facts_of(verdict) != verdicts.facts_of(standing)
        else:
            changed = bool(verdict.same_idea) or verdict.cites is not False
        if changed:
            verdicts.record(verdict)
    # Only if nobody has asked for another look in the meantime.
    Pair.objects.filter(pk=pair.pk, settle_at=pair.settle_at).update(
        settle_at=None if finished else timezone.now() + _RETRY
    )
    return changed


def _matchers_verdict(pair: Pair, matcher: Matcher) -> Verdict:
    standing = pair.verdict
    if standing and standing.same_idea:
        # A revision that drops the idea does not undo the version that stated it.
        if standing.protocol == matcher.protocol:
            return verdicts.amendable(standing)
        work = standing.content["work"]
        judged = Article(work["title"], work["abstract"])
        [again] = matcher.local.assess([(idea_of(pair.dream), judged)])
        if again.grade == "same_idea":
            verdict = verdicts.blank(pair, matcher.protocol, Verdict.By.MATCHER)
            verdict.same_topic = verdict.same_idea = True
            verdict.content["work"] = work
            verdict.content["evidence"] |= again.evidence
            return verdict
    verdict = verdicts.blank(pair, matcher.protocol, Verdict.By.MATCHER)
    verdict.same_idea = True if pair.grade == "same_idea" else None
    return verdict


def _reader(verdict: Verdict, matcher: Matcher, judge: Judge | None) -> Reader:
    idea = idea_of(verdict.pair.dream)

    def by_matcher(article: Article) -> bool | None:
        [assessment] = matcher.local.assess([(idea, article)])
        return None if assessment.grade == "candidate" else assessment.grade == "same_idea"

    if verdict.by == Verdict.By.MATCHER:
        return by_matcher
    if judge and verdict.by == Verdict.By.JUDGE:
        return judge.reader(idea)
    return answered_versions(verdict)


def add_facts(verdict: Verdict) -> None:
    """Citations and shared authors, unless a person has already answered for them."""
    paper, dream = verdict.pair.paper, verdict.pair.dream
    if paper is None:
        return
    evidence = verdict.content["evidence"]
    mentions = {
        m.dream_id: m for m in paper.mentions.filter(dream_id__in=[dream.public_id, REGISTRY])
    }
    named = dreams_named_by(paper) if mentions else 0
    # The registry's address alone leaves open which dream was read.
    unspecific = verdict.same_idea and not named
    mention = mentions.get(dream.public_id) or (mentions.get(REGISTRY) if unspecific else None)
    if mention and not verdict.content.get("answered_citation"):
        cites = True if 0 < named <= MOST_DREAMS_ADOPTED else None
        if cites != verdict.cites and verdict.by in PEOPLE:
            # The person's answers stand, but nobody has reviewed the outcome that they now give.
            verdict.by, verdict.ledger_class = Verdict.By.AMENDED, ""
        verdict.cites = cites
        evidence["citation"] = {
            "sentence": mention.sentence,
            "place": mention.place,
            "dreams_named": named,
        }
    author = shared_author(dream.registrant.author_names, paper.authors)
    if author and not verdict.content.get("answered_authorship"):
        verdict.own_work, evidence["shared_author"] = True, author
