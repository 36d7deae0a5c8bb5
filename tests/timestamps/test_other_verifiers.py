"""Programs that are not ours accept what the registry serves."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from registry.operations.resuming import replace_key
from tests.timestamps.support import batch
from timestamps.anchoring import anchor
from timestamps.models import Entry
from timestamps.publishing import checkpoint

GOPATH = Path("/usr/share/gocode")


@pytest.fixture
def go(tmp_path):
    if not shutil.which("go") or not (GOPATH / "src/golang.org/x/mod/sumdb/tlog").is_dir():
        missing = "needs Debian's golang-go and golang-golang-x-mod-dev"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(missing)
    offline = {"GO111MODULE": "off", "GOPROXY": "off", "GOFLAGS": "", "CGO_ENABLED": "0"}
    environment = os.environ | offline | {"GOPATH": str(GOPATH)}
    if "HOME" not in environment:
        environment["GOCACHE"] = str(tmp_path / "go-cache")

    def check(cases):
        command = ["go", "run", Path(__file__).with_name("gocheck") / "main.go"]
        done = subprocess.run(
            command, input=json.dumps(cases), env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return check


def inclusion(receipt):
    leaf = b"".join(hashlib.sha256(receipt[part].encode()).digest() for part in ("body", "entry"))
    return {
        "keys": receipt["keys"],
        "checkpoint": receipt["checkpoint"],
        "proof": receipt["path"],
        "leaf": base64.b64encode(leaf).decode(),
        "index": json.loads(receipt["entry"])["seq"],
    }


def test_go_accepts_checkpoints_and_proofs_and_rejects_changed_ones(db, client, go):
    notes = {}
    for count in (1, 2, 1, 9, 3, 5):
        batch(count)
        note = client.get("/log/checkpoint").text
        notes[int(note.split("\n")[1])] = note
    old_key = client.get("/log/key").text.strip()
    replace_key(new_origin=False)
    notes[22] = client.get("/log/checkpoint").text
    both = [old_key, client.get("/log/key").text.strip()]

    ids = Entry.objects.order_by("seq").values_list("public_id", flat=True)
    included = [inclusion(client.get(f"/log/{id}.receipt.json").json()) for id in ids]
    assert included[-1]["keys"] == both
    consistent = [
        {
            "keys": both if new == 22 else [old_key],
            "checkpoint": notes[new],
            "older": notes[old],
            "proof": client.get(f"/log/consistency?from={old}&to={new}").json()["proof"],
        }
        for old in notes
        for new in notes
        if old <= new
    ]
    one, two = included[7], consistent[9]
    changed = [
        one | {"leaf": included[8]["leaf"]},
        one | {"index": 8},
        one | {"proof": one["proof"][::-1]},
        one | {"checkpoint": one["checkpoint"].replace("\n13\n", "\n14\n")},
        one | {"keys": both[1:]},
        two | {"proof": two["proof"][::-1]},
        two | {"older": notes[4]},
    ]
    answers = go(included + consistent + changed)
    assert answers[:50] == ["ok"] * (22 + 28)
    assert len(answers[50:]) == 7 and "ok" not in answers[50:]


def test_the_stock_tool_accepts_a_dream(owner, client, chain, calendars, tmp_path):
    dreams = [owner.dream(f"Idea {number} about caf\u00e9s") for number in range(7)]
    checkpoint()
    anchor()
    height = calendars[1].commit(chain)
    anchor()
    for name in ("json", "json.ots"):
        (tmp_path / f"dream.{name}").write_bytes(
            client.get(f"/dreams/{dreams[5]['id']}.{name}").content
        )

    def verify():
        node = chain.url.replace("//", "//user:password@")
        flags = ["--no-cache", "--no-default-whitelist", "--bitcoin-node", node]
        command = [Path(sys.executable).with_name("ots"), *flags, "verify", "dream.json.ots"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    done = verify()
    assert done.returncode == 0, done.stderr
    assert f"Success! Bitcoin block {height} attests" in done.stderr
    with (tmp_path / "dream.json").open("ab") as file:
        file.write(b"\n")
    assert verify().returncode == 1
