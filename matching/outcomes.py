"""From answers and dates to an outcome. No judge sees the dates, and none of this is stored."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

PRIOR_WORK_WINDOW = timedelta(days=730)
# arXiv lists nearly every paper within this time of its submission.
LISTING_DELAY = timedelta(days=7)
VERSION_DOUBT = "It is not settled which version of the paper first states the idea."
OLD_VERSION_DOUBT = (
    "A version of the paper is older than the dream, and no person or judge has confirmed this "
    "verdict."
)
DISMISSED_DOUBT = "A close earlier paper was dismissed by the dream's own registrant alone."


class Outcome(StrEnum):
    INDEPENDENT_DISCOVERY = "independent_discovery"
    ADOPTED = "adopted_from_registry"
    ALREADY_KNOWN = "already_known"
    REFUTED = "refuted"
    OWN_WORK = "own_work"
    TOO_CLOSE = "too_close"
    CANDIDATE = "candidate"
    SAME_TOPIC = "same_topic"
    # Shown only where it reverses a logged verdict.
    UNRELATED = "unrelated"


HITS = (Outcome.INDEPENDENT_DISCOVERY, Outcome.ADOPTED)


@dataclass(frozen=True)
class Answers:
    """None is "not decided", never "no"."""

    same_topic: bool
    same_idea: bool | None = None
    contradicts: bool = False
    # None: the paper names the dream or the registry, but perhaps not as a source.
    cites: bool | None = False
    own_work: bool = False


@dataclass(frozen=True)
class Clock:
    received: datetime
    proven: datetime | None = None
    # None while the dream is sealed.
    public_since: datetime | None = None

    @property
    def time(self) -> datetime:
        return self.proven or self.received

    def precedes(self, moment: datetime) -> bool:
        return max(self.received, self.time) < moment


def decide(answers: Answers, paper_date: datetime, clock: Clock, known: bool = False) -> Outcome:
    """`known`: some source stated the idea before the dream's time."""
    undecided = answers.same_idea is None or answers.cites is None
    loose = Outcome.SAME_TOPIC if answers.same_topic else Outcome.UNRELATED
    loose = Outcome.CANDIDATE if undecided else loose
    if paper_date <= clock.received:
        return Outcome.ALREADY_KNOWN if answers.same_idea else loose
    could_be_read = clock.public_since is not None and clock.public_since < paper_date
    adopted = answers.cites and could_be_read
    if not (answers.same_idea or answers.contradicts or adopted):
        return loose
    if answers.own_work:
        return Outcome.OWN_WORK
    if not clock.precedes(paper_date):
        return Outcome.TOO_CLOSE
    if answers.contradicts:
        return Outcome.REFUTED
    if adopted:
        return Outcome.ADOPTED
    if known:
        return Outcome.ALREADY_KNOWN
    # An open mention may be the source, unless the dream was still sealed. A citation of a sealed
    # dream is no adoption, but it is not "no citation found" either.
    if answers.cites or (answers.cites is None and could_be_read):
        return Outcome.CANDIDATE
    return Outcome.INDEPENDENT_DISCOVERY


def lead_days(paper_date: datetime, clock: Clock) -> int:
    """Whole days, rounded down. Negative where the paper came first."""
    return (paper_date - clock.time).days


def doubts_about_hit(
    clock: Clock,
    *,
    version_checked: bool,
    full_text_checked: bool,
    searched: tuple[datetime, datetime] | None,
    listed_date: datetime | None,
) -> list[str]:
    """Why a hit is provisional.

    `searched` is the unbroken stretch of papers around or before the dream's receipt.
    `listed_date` is the paper's date, where that is its listing and not its submission.
    """
    doubts = []
    if clock.proven is None:
        doubts.append("The dream is not anchored in Bitcoin yet.")
    if not version_checked:
        doubts.append(VERSION_DOUBT)
    if not full_text_checked:
        doubts.append("The paper's full text has not been searched for a citation.")
    if searched is None or clock.received - searched[0] < PRIOR_WORK_WINDOW:
        doubts.append("The papers searched reach back less than two years before the dream.")
    elif clock.received - searched[1] > LISTING_DELAY:
        doubts.append("The papers searched leave a gap before the dream.")
    if listed_date and listed_date - clock.time < LISTING_DELAY:
        doubts.append("The paper's date is that of its listing; it may have been submitted first.")
    return doubts
