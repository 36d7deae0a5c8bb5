"""Pages and search, through gunicorn. Subjects and baselines take turns in short rounds."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count, repeat

from benchmarks.homes import BenchHome
from benchmarks.rows import Row
from benchmarks.serving_load import requests_a_second, seconds_for
from benchmarks.web_server import web_server

_ROUNDS, _SEARCH_ROUNDS = 7, 11
_KEPT_SECONDS, _FIRST_SECONDS = 0.25, 0.6
_BARE = "/bare/"
_PAGES = {
    "A dream's page": "/dreams/{id}/",
    "A deep page of the list": "/dreams/?cursor={seq}",
    "A proof download": "/dreams/{id}.json.ots",
    "`/stats/`": "/stats/",
}
_TOPICS = [
    "agents that learn from their own mistakes",
    "making attention cheaper for long documents",
    "robots grasping unfamiliar objects",
    "privacy attacks on federated learning",
    "detecting tumours in medical scans",
    "graph algorithms with provable guarantees",
]
_FILTERS = ["", "arm=far", "generator=generator-1", "field=cs.CL", "registrant=daemon-7"]
_SEARCHES = {
    "by words": ["q=model", "q=language+model", "q=robot", "q=diffusion+sampling", "q=quaternion"],
    "by words, with filters": [
        "q=model&field=cs.CL",
        "q=data&registrant=daemon-7",
        "q=learning&open=1",
        "q=model&until=2025-12-01&arm=far",
    ],
    "by filters alone": ["field=cs.RO", "open=1", "outcome=already_known", "outcome=candidate"],
    "by meaning": [f"q={topic}&by=meaning" for topic in _TOPICS[:3]],
    "by meaning, with filters": [
        f"q={_TOPICS[0]}&by=meaning&{query}" for query in (*_FILTERS[1:], "open=1")
    ],
}


@dataclass
class _Site:
    url: str
    # Sequence numbers and ids, in a random order.
    dreams: list[tuple[int, str]]
    _serial: Iterator[int] = field(default_factory=count)

    def kept(self, page: str) -> Iterator[str]:
        seq, id = sorted(self.dreams)[len(self.dreams) // 10]
        return repeat(page.format(seq=seq, id=id))

    def first(self, page: str) -> Iterator[str]:
        """Another dream each time, at an address that no cache has seen."""

        def address(number: int) -> str:
            seq, id = self.dreams[number % len(self.dreams)]
            return f"{page.format(seq=seq, id=id)}{'&' if '?' in page else '?'}unseen={number}"

        return map(address, self._serial)


def measure(homes: Sequence[BenchHome]) -> list[Row]:
    with ExitStack() as stack:
        sites = []
        for home in homes:
            stack.enter_context(home.database())
            dreams = home.call("benchmarks.serving_setup.prepare")
            url = stack.enter_context(web_server(home, "benchmarks.serving_bare"))
            sites.append(_Site(url, dreams))
        rows = [row for name in _PAGES for row in _page_rows(name, sites, homes[-1].dreams)]
        rows += [_search_row(name, sites, homes[-1].dreams) for name in _SEARCHES]
        recall = homes[-1].call("benchmarks.serving_setup.recall", texts=_TOPICS, filters=_FILTERS)
    work = f"Search by meaning at {homes[-1].dreams:,}, with and without filters"
    return [*rows, Row(work, f"recall of the top 20 is {recall:.3f}", "exact search", "", None)]


def _page_rows(name: str, sites: list[_Site], size: int) -> list[Row]:
    rates: dict[tuple[str, str], list[float]] = defaultdict(list)
    for _ in range(_ROUNDS + 1):
        for site in sites:
            for kind, paths, seconds in (
                ("bare", repeat(_BARE), _KEPT_SECONDS),
                ("kept", site.kept(_PAGES[name]), _KEPT_SECONDS),
                ("first", site.first(_PAGES[name]), _FIRST_SECONDS),
            ):
                rates[site.url, kind].append(requests_a_second(site.url, paths, seconds))
    small, large = sites[0].url, sites[-1].url
    rows = []
    for kind, label in (("kept", "from the cache"), ("first", "first requests")):
        own, bare = rates[large, kind], rates[large, "bare"]
        share, slowdown = _ratio(own, bare), _ratio(rates[small, kind], own)
        measured = f"{_typical(own):,.0f} requests/s, {share:.2f} of the baseline"
        targets = {"0.25 or more": share >= 0.25} if kind == "kept" else {}
        if len(sites) > 1:
            measured += f"; {slowdown:.2f} times as slow as at a tenth of the data"
            targets["at most 1.5 times as slow"] = slowdown <= 1.5
        baseline = f"{_typical(bare):,.0f} requests/s for a bare view"
        met = all(targets.values()) if targets else None
        rows.append(
            Row(f"{name} at {size:,}, {label}", measured, baseline, "; ".join(targets), met)
        )
    return rows


def _search_row(name: str, sites: list[_Site], size: int) -> Row:
    """Of several searches, the one whose time grows most. None is answered from the cache."""
    found = []
    for query in _SEARCHES[name]:
        page, times = f"/dreams/?{query.replace(' ', '+')}", defaultdict(list)
        for site in sites:
            # Each worker loads the model at its first search by meaning.
            requests_a_second(site.url, site.first(page), 0.1)
        for site in sites * (_SEARCH_ROUNDS + 1):
            times[site.url].append(1000 * seconds_for(site.url, next(site.first(page))))
        small, large = times[sites[0].url], times[sites[-1].url]
        found.append((_ratio(large, small), _typical(large), _typical(small)))
    growth, large_ms, small_ms = max(found)
    work = f"Search {name} at {size:,}, the worst of {len(found)}"
    if len(sites) == 1:
        return Row(work, f"{large_ms:.0f} ms", "", "", None)
    measured = f"{large_ms:.0f} ms, {growth:.2f} times as long"
    return Row(
        work, measured, f"{small_ms:.0f} ms at a tenth of the data", "at most 2", growth <= 2
    )


def _typical(rounds: list[float]) -> float:
    """The first round only warms up."""
    return statistics.median(rounds[1:])


def _ratio(above: list[float], below: list[float]) -> float:
    return _typical([one / other for one, other in zip(above, below, strict=True)])
