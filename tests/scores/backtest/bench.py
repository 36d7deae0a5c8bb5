"""Papers and files of ideas to backtest. Days count from the freeze date."""

import json
from datetime import UTC, datetime, timedelta
from io import StringIO
from itertools import count

from django.core.management import call_command

from papers.coverage import Span, record_span
from papers.records import PaperRecord
from papers.store import store_papers

FROZEN = datetime(2024, 1, 1, tzinfo=UTC)
_RULES = {
    "auctions": "bid virtual coins for their slots, and the poorest bidder is thrown out",
    "tides": "sink at a rate set by the hour of the day, and those under water are dropped",
    "juries": "face a panel of sampled predictors, which votes on which to expel",
    "genes": "inherit a lifetime from their parent directory, mutated after every miss",
    "forestry": "are felled in strips by age, leaving a few veterans to reseed the stand",
    "insurance": "pay a premium that grows with the latency of fetching them again",
    "chess": "hold Elo ratings, updated whenever two compete for the same set",
    "composting": "are compressed more lossily each week until only a thumbnail remains",
    "airlines": "are overbooked, and bumped with a voucher for faster readmission",
    "glaciers": "creep down a slope of storage tiers, and calve off the end in blocks",
    "libraries": "are lent to neighbouring proxies and recalled when a reader reserves them",
    "sleep": "are replayed in idle periods, when weak associations are pruned",
}


def one_area():
    """Twelve distinct ideas, near enough to each other to give decoys."""
    return [
        {"connection": f"Web cache eviction could copy {name}.", "mechanism": f"Objects {rule}."}
        for name, rule in _RULES.items()
    ]


def day(days):
    return FROZEN + timedelta(days=days, hours=12)


class Bench:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self._numbers = count(1)

    def paper(self, text, days, **more):
        arxiv_id = more.pop("arxiv_id", None) or f"2401.{next(self._numbers):05}"
        title, abstract = text
        store_papers(
            [
                PaperRecord(
                    arxiv_id=arxiv_id,
                    title=title,
                    abstract=abstract,
                    submitted_at=day(days),
                    categories="cs.LG",
                    **more,
                )
            ]
        )
        return arxiv_id

    def cover(self, start=-800, end=600):
        record_span(Span(day(start), day(end), "cs.LG", "import", complete=False))

    def ideas(self, *ideas, name="ideas"):
        path = self.folder / f"{name}.jsonl"
        path.write_text("".join(json.dumps(idea) + "\n" for idea in ideas))
        return path

    def command(self, *arguments):
        out, self.errors = StringIO(), StringIO()
        call_command(*map(str, arguments), verbosity=0, stdout=out, stderr=self.errors)
        return out.getvalue()

    def say(self, *arguments):
        frozen = [] if "--frozen" in arguments else ["--frozen", f"{FROZEN:%Y-%m-%d}"]
        return self.command("backtest", "--out", self.out, *arguments, *frozen)

    def run(self, *arguments):
        return json.loads(self.say(*arguments, "--json"))

    def read(self, name):
        return (self.out / name).read_text("utf-8")

    def candidates(self, name="candidates.jsonl"):
        return [json.loads(line) for line in self.read(name).splitlines()[1:]]

    def answer(self, path, rows, answerer="model", **answers):
        said = {"same_topic": True, "same_mechanism": True, "contradicts": False} | answers
        lines = [{"answered_by": "Somebody", "answerer": answerer}, *(row | said for row in rows)]
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return path
