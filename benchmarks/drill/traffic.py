"""A daemon that keeps submitting, and authors who keep publishing its dreams."""

import random
import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

import httpx

from benchmarks.corpus import papers_with_vectors
from benchmarks.drill.outside import Outside
from papers.records import clean_text
from tests.live import LiveRegistry

_PAGE = "<html><body><article class='ltx_document'><p>{}</p></article></body></html>"


class Traffic:
    def __init__(
        self, registry: LiveRegistry, outside: Outside, token: str, data: Path, seed: int
    ) -> None:
        self._registry, self._outside, self._token = registry, outside, token
        self._chance, self._numbers = random.Random(seed), count(1)
        # Abstracts on all subjects make few pairs, so matching keeps up and notices flow.
        self._texts = (paper for paper, _ in papers_with_vectors(data))
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        # The text of each acknowledged dream, by its id.
        self.acknowledged: dict[str, str] = {}
        # Each dream that a paper cites, with that paper.
        self.cited: set[tuple[str, str]] = set()
        self.resent = 0
        self.problems: list[str] = []

    def start(self) -> None:
        for work, seconds in ((self._submit, 2), (self.harvest, 20), (self._outside.mine, 10)):
            self._threads.append(threading.Thread(target=self._repeat, args=[work, seconds]))
            self._threads[-1].daemon = True
            self._threads[-1].start()

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def harvest(self) -> bool:
        """The schedule harvests once a day, so this stands in for the days passing."""
        return bool(self._registry.manage("harvest", check=False).returncode == 0)

    def _repeat(self, work: Callable[[], object], seconds: float) -> None:
        while not self._stopping.wait(seconds):
            try:
                work()
            except Exception as error:
                self.problems.append(f"the drill's own traffic failed: {error!r}")

    def _submit(self) -> None:
        dreams = [self._new_dream() for _ in range(self._chance.choice([1, 1, 3]))]
        if len(dreams) == 1:
            ids = [self._send("dreams", dreams[0])["id"]]
        else:
            ids = [dream["id"] for dream in self._send("runs", {"dreams": dreams})["dreams"]]
        for public_id, dream in zip(ids, dreams, strict=True):
            self.acknowledged[public_id] = dream["connection"]
        if self._chance.random() < 0.3:
            self._publish(ids[0], dreams[0])

    def _new_dream(self) -> dict[str, str]:
        source = next(self._texts)
        return {
            "connection": clean_text(source["title"]),
            "mechanism": clean_text(source["abstract"][:200]),
        }

    def _send(self, path: str, payload: dict[str, Any]) -> Any:
        """Again and again until it is acknowledged, as the client does."""
        key = f"drill-{next(self._numbers)}"
        headers = {"Authorization": f"Bearer {self._token}", "Idempotency-Key": key}
        for _ in range(600):
            try:
                reply = self._registry.http.post(f"/api/v1/{path}", json=payload, headers=headers)
                if reply.status_code < 500:
                    return reply.raise_for_status().json()
            except httpx.TransportError:
                pass
            self.resent += 1
            threading.Event().wait(0.5)
        raise RuntimeError("the registry took no dream for five minutes")

    def _publish(self, public_id: str, dream: dict[str, str]) -> None:
        arxiv_id = f"2701.{next(self._numbers):05}"
        abstract = f"We build on the idea in {public_id}. {dream['mechanism']}"
        # Past any proven time, which is two hours after a block's.
        submitted = datetime.now(UTC) + timedelta(days=2)
        page = _PAGE.format("A text that cites nothing more.")
        self._outside.arxiv.add(arxiv_id, dream["connection"], abstract, submitted, html=page)
        self.cited.add((public_id, arxiv_id))
