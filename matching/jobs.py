"""Match all that is new. Each step finds its work in the database, and may be killed."""

from dataclasses import dataclass

from common.errors import RegistryError
from common.heartbeats import heartbeat
from common.locks import job_lock
from matching import adoption, faults, indexing, searching
from matching.coverage import log_coverage
from matching.engine.embedding import ModelUnavailable
from matching.facts import notice_declared_names
from matching.fulltexts import retry_now, search_full_texts
from matching.judge.asking import configured_judge
from matching.judge.candidates import judge_candidates
from matching.matcher import Matcher, local_matcher
from matching.readable import readable_dreams
from matching.review.disputes import fetch_reported_papers
from matching.settling import settle_due
from papers.coverage import spans
from papers.models import Paper
from timestamps.keys import open_identity


@dataclass
class Matched:
    papers: int = 0
    dreams: int = 0
    pairs: int = 0
    verdicts: int = 0
    full_texts: int = 0
    judged: int = 0
    set_aside: int = 0


def match(*, scheduled: bool = False, show: bool = False) -> Matched:
    """A scheduled run gives way to one in progress, and leaves retries until they are due."""
    with job_lock("match", wait=not scheduled), heartbeat("match"):
        open_identity()
        try:
            return _match(Matcher(local_matcher()), scheduled, show)
        except ModelUnavailable as error:
            raise RegistryError(str(error)) from error


def _match(matcher: Matcher, scheduled: bool, show: bool) -> Matched:
    done, judge = Matched(), configured_judge()
    faults.take_back(early=not scheduled)
    fetch_reported_papers(early=not scheduled)
    if not scheduled:
        retry_now(Paper.objects.filter(pairs__verdict__entry__isnull=False))
    notice_declared_names()
    covered = spans()
    done.dreams = indexing.index_dreams(matcher, show=show)
    done.papers = indexing.index_papers(matcher, show=show)
    searching.search(matcher, show=show)

    def assess() -> None:
        adoption.pair_mentions()
        done.pairs += searching.assess(matcher, show=show)

    def catch_up(early: bool) -> None:
        # Full texts before verdicts, so that an adoption is seldom announced as a discovery first.
        assess()
        if searched := search_full_texts():
            done.full_texts += searched
            assess()
        done.verdicts += settle_due(matcher, judge, early=early, show=show)

    catch_up(early=not scheduled)
    if readable_dreams().exists():
        log_coverage(covered)
    if judge:
        done.judged = judge_candidates(judge, scheduled=scheduled, show=show)
    # Twice: a verdict can ask for a full text, which can change the verdict.
    for _ in range(2 if done.verdicts or done.judged or not scheduled else 0):
        catch_up(early=False)
    done.set_aside = faults.report()
    return done
