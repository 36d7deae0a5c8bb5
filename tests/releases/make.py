"""Keep a small registry as this release stores it: `python -m tests.releases.make VERSION`.

All its texts are invented. Its key and token guard nothing else.
"""

import json
import os
import shutil
import sys
import tarfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings

from tests.live import LiveRegistry, eventually
from tests.matching.examples import ANTS, BONE, GALAXIES, NEAR_ANTS, RESTATES_ANTS, SOURDOUGH
from tests.releases.support import FOLDER, dream, public_answers
from tests.standins.arxiv import Arxiv
from tests.standins.bitcoin import Bitcoin
from tests.standins.calendar import Calendar

SEALED = {"connection": "Bus bunching and clumped code reviews have one cause."}
REDACTED = {"connection": "A text that had to be removed."}


def register(registry, token, owner):
    def push(content, *options):
        file = registry.folder / "dream.json"
        file.write_text(json.dumps(content))
        dream(owner, "push", file, "--yes", *options, url=registry.url, token=token)
        return registry.get("dreams")["items"][0]["id"]

    ids = {
        "restated": push(ANTS | {"generator": "example", "arm": "far"}),
        "cited": push(SOURDOUGH),
        "withdrawn": push(BONE, "--seal"),
        "sealed": push(SEALED, "--seal"),
        "redacted": push(REDACTED),
    }
    dream(owner, "reveal", ids["withdrawn"], "--yes", url=registry.url, token=token)
    for path, payload in {
        f"dreams/{ids['withdrawn']}/withdraw": {"reason": "It was a repeat."},
        f"dreams/{ids['restated']}/rating": {"useful": True},
        "webhooks": {"url": "http://127.0.0.1:9/hook", "level": "reviewed"},
    }.items():
        registry.post(path, token, payload).raise_for_status()
    registry.manage("redact", ids["redacted"], "--reason", "legal")
    return ids


def publish(arxiv, cited):
    later = datetime.now(UTC) + timedelta(days=40)
    citing = "Starter Microbiomes", f"We sequence starters, following the idea in {cited}."
    for number, text in enumerate([RESTATES_ANTS, citing, GALAXIES, *NEAR_ANTS], 1):
        arxiv.add(f"2702.{number:05}", *text, later)


def fill(kept, stack):
    chain, calendar, arxiv = (stack.enter_context(host()) for host in (Bitcoin, Calendar, Arxiv))
    outside = {"OTS_CALENDARS": calendar.url, "BITCOIN_HEADERS_URL": chain.url}
    registry = LiveRegistry(**outside, **arxiv.environment, WEBHOOKS_ALLOW_PRIVATE="1")
    token = stack.enter_context(registry).token("daemon")
    registry.serve()
    ids = register(registry, token, kept / "owner")
    publish(arxiv, ids["cited"])
    for command in ("harvest", "match"):
        registry.manage(command)

    def is_anchored():
        if calendar.waiting:
            calendar.commit(chain)
        return all(d["timestamp"]["status"] == "anchored" for d in registry.get("dreams")["items"])

    eventually(is_anchored)
    for name, public_id in ids.items():
        receipt = registry.http.get(f"/dreams/{public_id}.receipt.json").raise_for_status()
        (kept / f"{name}.receipt.json").write_bytes(receipt.content)
    answers = public_answers(registry, token)
    hits = [(hit["dream"], hit["paper"]) for hit in answers["hits"]["items"]]
    assert {(ids["restated"], "2702.00001"), (ids["cited"], "2702.00002")} <= set(hits), (ids, hits)
    registry.stop()
    registry.manage("checkpoint")
    backup = json.loads(registry.manage("backup", "--json").stdout)["path"]
    shutil.copy(backup, kept / "backup.tar")
    shutil.copytree(registry.home / "log.git", kept / "log.git")
    chain.headers_file(kept / "headers.json")
    facts = {"ids": ids, "token": token, "sealed_text": SEALED, "answers": answers}
    (kept / "facts.json").write_text(json.dumps(facts, indent=1))


def main(version):
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    scratch = settings.HOME.root.parent
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, scratch)
        kept = Path(scratch, "kept")
        kept.mkdir()
        fill(kept, stack)
        # Mode x: a release's fixture is never made again.
        with tarfile.open(FOLDER / f"{version}.tar.xz", "x:xz") as archive:
            archive.add(kept, ".")


if __name__ == "__main__":
    main(sys.argv[1])
