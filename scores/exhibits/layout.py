"""What the templates are given."""

import base64
from dataclasses import dataclass, field

from scores.exhibits.tables import Table


@dataclass(frozen=True)
class Exhibit:
    """A table, and its plot where there is enough to draw."""

    name: str
    title: str
    note: str
    table: Table
    svg: str = ""
    # A class of static/scores.css, and what it stands for.
    legend: list[tuple[str, str]] = field(default_factory=list)

    @property
    def is_folded(self) -> bool:
        return bool(self.svg) or len(self.table.rows) > 10 or len(self.table.header) > 10

    def csv(self) -> str:
        return self.table.csv()

    def data_url(self) -> str:
        return (
            "data:text/csv;charset=utf-8;base64," + base64.b64encode(self.csv().encode()).decode()
        )


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    paragraphs: list[str]
    exhibits: list[Exhibit]


@dataclass(frozen=True)
class Presentation:
    # The first sentence is the answer itself.
    answer: list[str]
    sections: list[Section]
    csv_base: str | None
    prefix: str

    @property
    def exhibits(self) -> dict[str, Exhibit]:
        return {one.name: one for section in self.sections for one in section.exhibits}
