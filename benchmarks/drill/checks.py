"""What must be true in the end. Each check returns what is wrong."""

import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from benchmarks.drill.outside import Outside
from benchmarks.drill.traffic import Traffic
from tests.live import LiveRegistry

Hit = tuple[str, str]


def _all(registry: LiveRegistry, path: str) -> Iterator[dict[str, Any]]:
    url = f"/api/v1/{path}"
    while url:
        page = registry.http.get(url).raise_for_status().json()
        yield from page["items"]
        url = page["next"]


def hits(registry: LiveRegistry) -> set[Hit]:
    return {(hit["dream"], hit["paper"]) for hit in _all(registry, "hits")}


def of_dreams(registry: LiveRegistry, traffic: Traffic) -> list[str]:
    dreams = list(_all(registry, "dreams"))
    held = {dream["id"]: dream["connection"] for dream in dreams}
    adopted = {
        (dream["id"], verdict["paper"])
        for dream in dreams
        for verdict in dream["verdicts"]
        if verdict["outcome"] == "adopted_from_registry"
    }
    copies = Counter(dream["connection"] for dream in dreams)
    return [
        *(f"{id} is lost" for id, text in traffic.acknowledged.items() if held.get(id) != text),
        *(f"{id} is there twice" for id, text in held.items() if copies[text] > 1),
        *(f"{d['id']} is not anchored" for d in dreams if d["timestamp"]["status"] != "anchored"),
        *(f"{paper} cites {id}, which is no hit" for id, paper in traffic.cited - adopted),
    ]


def of_notices(registry: LiveRegistry, outside: Outside) -> list[str]:
    """A notice may come again after a crash, but only under the same id."""
    calls = [
        (id, (item["dream"], item["paper"]))
        # A call may arrive between the two reads.
        for id, event in zip(outside.receiver.ids, outside.receiver.events, strict=False)
        for item in event["data"].get("items", [{"type": event["type"], **event["data"]}])
        if item["type"] == "hit.found"
    ]
    letters = [
        (letter["Message-ID"], hit)
        for letter in outside.mail.letters()
        for hit in re.findall(r"/hits/(drm\w+)/([\d.]+)/", letter.get_content())
    ]
    found = hits(registry)
    return [*_untold("webhook", calls, found), *_untold("mail", letters, found)]


def _untold(way: str, notices: Iterable[tuple[str, Hit]], found: set[Hit]) -> Iterator[str]:
    ids: dict[Hit, set[str]] = defaultdict(set)
    for id, hit in notices:
        ids[hit].add(id)
    for hit in found:
        if len(ids[hit]) != 1:
            yield f"the hit {hit} came by {way} under {len(ids[hit])} ids"


def of_the_log(registry: LiveRegistry, outside: Outside, traffic: Traffic) -> list[str]:
    owner = {
        "DREAM_HOME": str(registry.folder / "auditor"),
        "BITCOIN_HEADERS_URL": outside.chain.url,
    }
    done = subprocess.run(
        [sys.executable, "-m", "dream_client", "audit", f"{registry.url}/log.git", "--json"],
        env=os.environ | owner,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        return [f"dream audit failed: {done.stdout} {done.stderr}"]
    logged = json.loads(done.stdout)["kinds"].get("dream", 0)
    sent = len(traffic.acknowledged)
    return [] if logged == sent else [f"git holds {logged} dreams, and {sent} were acknowledged"]
