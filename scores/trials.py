"""What the statistics know of one idea. The registry, a season and a backtest all make these."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["dream", "control", "decoy"]
State = Literal["open", "already_known", "unrevealed", "withdrawn", "redacted"]


@dataclass(frozen=True)
class Firsts:
    """Days from the start of an idea's clock to its first paper of each sort; None for none.

    They may lie past the end of follow-up: the estimates censor, not whoever fills these in.
    """

    # By whether a person or a machine gave the verdict that stands.
    discovery_machine: float | None = None
    discovery_reviewed: float | None = None
    adoption_machine: float | None = None
    adoption_reviewed: float | None = None
    # The same topic or closer, by the local matcher's grade.
    loose: float | None = None
    # A candidate that nobody has judged.
    unjudged: float | None = None
    # A candidate or a machine's discovery that no person has reviewed. Never an adoption.
    unreviewed: float | None = None
    # A mention of the dream that nobody has decided: an adoption, perhaps.
    open_citation: float | None = None


@dataclass(frozen=True)
class Side:
    """Raw matches among the papers on one side of an idea's date."""

    strict: bool = False
    loose: bool = False
    unjudged: bool = False


@dataclass(frozen=True)
class Mirror:
    """The same retrieval among `papers` papers before an idea's date, and as many after."""

    papers: int
    before: Side
    after: Side


@dataclass(frozen=True)
class Trial:
    id: str
    # Shared by near-duplicates. A decoy has that of the dream whose time it takes.
    cluster: str
    # A control is a daemon's own; a decoy is the registry's.
    kind: Kind = "dream"
    state: State = "open"
    # To the end of gap-free matched coverage, less the listing delay.
    followed_days: float = 0.0
    firsts: Firsts = Firsts()
    # Whether an unjudged earlier paper could still show that the idea was known.
    prior_unjudged: bool = False
    mirror: Mirror | None = None

    # Of a decoy: the dream whose time it takes, and its first match to a paper that is the same
    # idea as one of its donors. That match is no discovery in `firsts`.
    stands_for: str = ""
    donor_match: float | None = None
    # To check that decoys are a fair null: length, and the cosine to the nearest earlier paper.
    words: int = 0
    closeness: float | None = None

    # Any of generator, arm, band, field and run. A decoy has those of the dream it stands for.
    labels: dict[str, str] = field(default_factory=dict)
    # Opaque. It pairs a daemon's dreams with its own control arm, and is never ranked.
    registrant: str = ""
    distance: float | None = None
    # The owner's last rating before any matching paper appeared.
    useful: bool | None = None


@dataclass(frozen=True)
class Night:
    """What a daemon reported of one run. None is "not reported", never zero."""

    # As in the label `run` of its dreams.
    id: str
    generator: str = ""
    pairs_sampled: int | None = None
    none_outputs: int | None = None
    critic_kills: int | None = None
    corpus_duplicates: int | None = None
    dreams_published: int | None = None
    usd: float | None = None


@dataclass(frozen=True)
class Reviews:
    """What independent people made of the machine's answers."""

    # Pairs that a machine called the same idea, and how many of them a person did not.
    marked: int = 0
    false_positives: int = 0
    # Candidates of the local matcher, and how many of them were the same idea.
    candidates: int = 0
    candidates_confirmed: int = 0
    # The random sample of pairs that a machine passed over, and how many were the same idea.
    passed_over: int = 0
    misses: int = 0
