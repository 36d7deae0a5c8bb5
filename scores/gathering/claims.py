"""The few verdicts that say more than "loosely related", and what they amount to today."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from django.db.models import Q

from matching.controls.models import DONOR_FIELDS, DecoyPair
from matching.models import CLAIMED, INDEPENDENT_PEOPLE, Pair
from matching.outcomes import Answers, Clock, Outcome, decide

# By the name in Firsts.
_HITS = {Outcome.INDEPENDENT_DISCOVERY: "discovery", Outcome.ADOPTED: "adoption"}
_ANSWERS = ("same_topic", "same_idea", "contradicts", "cites", "own_work")


@dataclass(frozen=True)
class Claim:
    pair: int
    paper: int | None
    date: datetime
    answers: Answers
    basis: str


@dataclass
class Findings:
    known: bool = False
    # By the name in Firsts, or "donor_match".
    firsts: dict[str, datetime] = field(default_factory=dict)

    def note(self, name: str, date: datetime) -> None:
        self.firsts[name] = min(date, self.firsts.get(name, date))


def read_claims(model: type[Pair] | type[DecoyPair]) -> dict[int, list[Claim]]:
    """By the dream's sequence number."""
    pairs = model.objects.filter(CLAIMED | Q(verdict__isnull=False, verdict__cites=None))
    answers = [f"verdict__{name}" for name in _ANSWERS]
    rows = pairs.values_list(
        "dream_id", "pk", "paper_id", "verdict__paper_date", "verdict__by", *answers
    )
    found = defaultdict(list)
    for seq, pair, paper, date, by, *said in rows:
        basis = "reviewed" if by in INDEPENDENT_PEOPLE else "machine"
        found[seq].append(Claim(pair, paper, date, Answers(*said), basis))
    return dict(found)


def first_stated(claims: Iterable[Claim]) -> datetime | None:
    return min((claim.date for claim in claims if claim.answers.same_idea), default=None)


def first_match(claims: Iterable[Claim], clock: Clock) -> datetime | None:
    """The first later paper that states or cites the idea, whatever its outcome."""
    matches = (claim for claim in claims if claim.answers.same_idea or claim.answers.cites)
    return min((claim.date for claim in matches if claim.date > clock.received), default=None)


def findings(
    claims: Iterable[Claim], clock: Clock, stated: datetime | None, apart: Collection[int] = ()
) -> Findings:
    """`stated` is when a source first stated the idea; `apart` are pairs with donors' papers."""
    found = Findings(known=stated is not None and not clock.precedes(stated))
    for claim in claims:
        outcome = decide(claim.answers, claim.date, clock, found.known)
        if outcome in _HITS and claim.pair in apart:
            found.note("donor_match", claim.date)
        elif outcome in _HITS:
            found.note(f"{_HITS[outcome]}_{claim.basis}", claim.date)
        elif (
            outcome == Outcome.CANDIDATE and claim.answers.same_idea and claim.answers.cites is None
        ):
            found.note("unjudged", claim.date)
        if claim.answers.cites is None:
            as_source = replace(claim.answers, cites=True)
            if decide(as_source, claim.date, clock, found.known) == Outcome.ADOPTED:
                found.note("open_citation", claim.date)
    return found


def donors_pairs(real: Mapping[int, list[Claim]]) -> set[int]:
    """Decoys' pairs with a paper that is the same idea as one of their donors."""
    own = {
        (seq, claim.paper)
        for seq, claims in real.items()
        for claim in claims
        if claim.answers.same_idea
    }
    papers = Pair.objects.filter(verdict__same_idea=True).values("paper")
    donors = [f"decoy__{name}_id" for name in DONOR_FIELDS]
    rows = DecoyPair.objects.filter(paper__in=papers).values_list("pk", "paper_id", *donors)
    return {pair for pair, paper, *seqs in rows if any((seq, paper) in own for seq in seqs)}
