"""Put the open candidates to the judge, likeliest first."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from common.heartbeats import record_failure, record_success
from common.progress import progress_bar
from matching import verdicts
from matching.dating import date_verdict
from matching.judge.asking import Judge
from matching.judge.prompt import Undecided
from matching.judge.spending import JudgeUnavailable
from matching.models import Pair, Verdict
from matching.settling import add_facts
from matching.works import idea_of

_RETRY_UNDECIDED = timedelta(hours=6)
# A slow model must not keep new dreams from being searched.
_MOST_A_SCHEDULED_RUN = 20


def judge_candidates(judge: Judge, *, scheduled: bool, show: bool) -> int:
    """Returns the number of pairs decided."""
    undecided = Q(verdict=None) | Q(verdict__by=Verdict.By.MATCHER, verdict__same_idea=None)
    pairs = Pair.objects.filter(undecided, grade="candidate", paper__isnull=False)
    pairs = pairs.exclude(dream__connection="").select_related("dream", "paper", "verdict")
    if scheduled:
        pairs = pairs.filter(judge_at__lte=timezone.now())
    keys = pairs.order_by("-score").values_list("pk", flat=True)
    waiting = list(keys[:_MOST_A_SCHEDULED_RUN] if scheduled else keys)
    decided = 0
    with progress_bar("Judging", len(waiting), " pairs", show=show) as bar:
        for key in waiting:
            try:
                with suppress(verdicts.Overtaken, Pair.DoesNotExist):
                    _judge(judge, pairs.get(pk=key))
                    decided += 1
                    record_success("judge")
            except Undecided as error:
                Pair.objects.filter(pk=key).update(judge_at=timezone.now() + _RETRY_UNDECIDED)
                record_failure("judge", f"a pair stays undecided: {error}")
            except JudgeUnavailable as error:
                record_failure("judge", str(error))
                if show:
                    bar.write(f"The judge stopped: {error}", file=bar.fp)
                break
            bar.update()
    return decided


def _judge(judge: Judge, pair: Pair) -> None:
    idea = idea_of(pair.dream)
    verdict = verdicts.blank(pair, judge.protocol, Verdict.By.JUDGE)
    judgement = judge.ask(idea, pair.work.article)
    verdict.same_topic, verdict.same_idea = judgement.same_topic, judgement.same_idea
    verdict.contradicts = judgement.same_topic and judgement.contradicts
    verdict.content["evidence"]["quote"] = judgement.quote
    verdict.matcher_grade = pair.grade
    if verdict.same_idea and not date_verdict(verdict, judge.reader(idea)):
        Pair.objects.filter(pk=pair.pk).update(settle_at=timezone.now())
    add_facts(verdict)
    verdicts.record(verdict)
