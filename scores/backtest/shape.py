"""A backtest's report, as its JSON holds it. Published reports are stored in this shape."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from scores.report import Report
from scores.report.rates import Lift, Rate


class Quote(BaseModel):
    dream: str
    paper: str


class BestMatch(BaseModel):
    idea: str
    outcome: Literal["hit", "already_known", "refuted", "candidate"]
    title: str
    connection: str
    paper: str
    # It becomes a link, and a published report may come from somebody else.
    url: Annotated[str, Field(pattern=r"^(https://arxiv\.org/abs/[\w./-]+)?$")]
    paper_title: str
    paper_date: date
    # From the freeze date; negative where the paper came first.
    lead_days: int
    version: int
    version_checked: bool
    basis: Literal["machine", "reviewed"]
    by: str
    quotes: list[Quote]


class IdeaRow(BaseModel):
    """One line of ideas.csv. `idea` is the place in its file."""

    idea: str
    source_id: str
    kind: str
    cluster: str
    title: str
    outcome: str
    paper: str
    paper_date: date | None
    lead_days: int | None
    basis: str
    version_checked: bool | None
    donors: str


class Answered(BaseModel):
    name: str
    kind: Literal["person", "model", "judge", "unstated"]
    pairs: int


class Papers(BaseModel):
    before: int
    in_margin: int
    after: int
    # On each side of the mirror.
    mirrored: int


class SetReport(BaseModel):
    name: str
    frozen: datetime
    margin_days: int
    clock_starts: datetime
    followed_days: int
    # The ideas in the file, of which these may be a sample.
    in_file: int
    dreams: int
    already_known: int
    known_by_margin: int
    known_share: Rate
    # Near-duplicates count once, by the first of their hits.
    hits: int
    hits_reviewed: int
    lead_days: list[int]
    refuted: int
    candidates: int
    unanswered: int
    answered: list[Answered]
    papers: Papers
    caveats: list[str]
    best: list[BestMatch]
    ideas: list[IdeaRow]
    statistics: Report


class Row(BaseModel):
    name: str
    dreams: int
    distinct: int
    known_share: Rate
    hits: int
    rate: Rate
    over_decoys: Lift
    with_donors: Lift
    loose_over_decoys: Lift
    over_mirror: Lift
    loose_over_mirror: Lift
    # None with too few decoys to tell.
    easy_null: bool | None
    rank: tuple[int, int] | None


class Comparison(BaseModel):
    # The follow-up that all the sets share, leaving aside any that has none.
    days: int
    rows: list[Row]
    together: Row


class Document(BaseModel):
    format: Literal[1]
    retrospective: Literal[True]
    made_at: datetime
    seed: str
    method: dict[str, Any]
    comparison: Comparison | None
    sets: Annotated[list[SetReport], Field(min_length=1)]

    def as_json(self) -> dict[str, Any]:
        """With the totals of all sets first, which for one set are its own."""
        counts = ("dreams", "already_known", "hits", "candidates", "unanswered")
        totals: dict[str, Any] = {n: sum(getattr(each, n) for each in self.sets) for n in counts}
        totals["lead_days"] = sorted(days for each in self.sets for days in each.lead_days)
        return totals | self.model_dump(mode="json")
