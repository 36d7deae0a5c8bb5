"""Match all that is new: as jobs that any worker may share, or to the end in one process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from common.errors import RegistryError
from common.heartbeats import heartbeat
from common.locks import Busy, job_lock
from matching import adoption, arrivals, assessing, backlog, faults, indexing, searching
from matching.catalogue.meanings import index_meanings
from matching.engine.embedding import ModelUnavailable
from matching.facts import notice_declared_names
from matching.finishing import log_finished_coverage
from matching.fulltexts import retry_now, search_full_texts
from matching.judge.asking import configured_judge
from matching.judge.candidates import judge_candidates
from matching.matcher import Matcher, local_matcher
from matching.review.disputes import fetch_reported_papers
from matching.settling import settle_due
from matching.setups import take_up
from papers.models import Paper
from timestamps.keys import open_identity
from timestamps.models import Identity

# A worker then gives the job back, and looks at the log's hold and the protocol again.
_TURN_SECONDS = 120
# A verdict can ask for a full text or a version, which can change the verdict.
_MOST_PASSES = 3


@dataclass
class Matched:
    papers: int = 0
    dreams: int = 0
    pairs: int = 0
    verdicts: int = 0
    full_texts: int = 0
    judged: int = 0
    set_aside: int = 0


@contextmanager
def in_use(name: str, *, by_hand: bool = False) -> Iterator[Matcher]:
    """The matcher for a job, which reports under this name."""
    if not by_hand and not Identity.objects.exists():
        # Whoever begins the log gets its key, and that must not be a worker like this one.
        raise Busy("the log has not begun")
    with heartbeat(name):
        open_identity()
        try:
            matcher = Matcher(local_matcher())
            take_up(matcher, by_force=by_hand)
            yield matcher
        except ModelUnavailable as error:
            raise RegistryError(str(error)) from error


def _end_of_turn() -> float:
    return time.monotonic() + _TURN_SECONDS


def embed_dreams() -> int:
    with in_use(backlog.DREAMS) as matcher:
        count = arrivals.index_dreams(matcher, show=False, until=_end_of_turn())
        index_meanings()
        return count


def embed_papers() -> int:
    with in_use(backlog.PAPERS) as matcher:
        return indexing.index_papers(matcher, show=False, until=_end_of_turn())


def search() -> int:
    with in_use(backlog.SEARCH) as matcher:
        return searching.search(matcher, show=False, until=_end_of_turn())


def assess() -> int:
    with in_use(backlog.ASSESSMENT) as matcher:
        return assessing.assess(matcher, show=False, until=_end_of_turn())


def conclude() -> Matched:
    """What one worker at a time must do, since it calls arXiv or the judge, or writes the log."""
    with job_lock("match", wait=False), in_use(backlog.VERDICTS) as matcher:
        return _Run(matcher, by_hand=False, show=False).finish()


def match(*, show: bool = False) -> Matched:
    """Everything, with the retries that are not due yet. Workers that are running help."""
    with job_lock("match"), in_use(backlog.VERDICTS, by_hand=True) as matcher:
        retry_now(Paper.objects.filter(pairs__verdict__entry__isnull=False))
        return _Run(matcher, by_hand=True, show=show).finish()


class _Run:
    def __init__(self, matcher: Matcher, *, by_hand: bool, show: bool) -> None:
        self.matcher, self.by_hand, self.show = matcher, by_hand, show
        self.judge, self.done = configured_judge(), Matched()

    def finish(self) -> Matched:
        done = self.done
        faults.take_back(early=self.by_hand)
        fetch_reported_papers(early=self.by_hand)
        notice_declared_names()
        if self.by_hand:
            done.dreams = arrivals.index_dreams(self.matcher, show=self.show)
            index_meanings()
        self._catch_up(early=self.by_hand)
        if self.judge:
            done.judged = judge_candidates(self.judge, scheduled=not self.by_hand, show=self.show)
        if self.by_hand or done.verdicts or done.judged:
            for _ in range(_MOST_PASSES - 1):
                self._catch_up(early=False)
        done.set_aside = faults.report()
        return done

    def _catch_up(self, *, early: bool) -> None:
        done = self.done
        if self.by_hand:
            done.papers += indexing.index_papers(self.matcher, show=self.show)
            searching.search(self.matcher, show=self.show)
        self._pair_mentions()
        # Full texts before verdicts, so that an adoption is seldom announced as a discovery first.
        if searched := search_full_texts():
            done.full_texts += searched
            self._pair_mentions()
        done.verdicts += settle_due(self.matcher, self.judge, early=early, show=self.show)
        log_finished_coverage(self.matcher)

    def _pair_mentions(self) -> None:
        adoption.pair_mentions()
        if self.by_hand:
            self.done.pairs += assessing.assess(self.matcher, show=self.show)
