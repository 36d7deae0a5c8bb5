"""What users stored with any release opens whole in this one."""

import json
import subprocess
import tarfile

import pytest

from tests.live import LiveRegistry
from tests.releases.support import FOLDER, dream, public_answers

RELEASES = sorted(FOLDER.glob("*.tar.xz"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def kept(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "kept")
    return tmp_path / "kept"


def as_it_was(now, then):
    """`now` without the fields that later releases have added."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: as_it_was(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_it_was, now, then))
    return now


def test_there_is_a_release_to_open():
    assert RELEASES


def test_receipts_and_log_verify_with_no_registry(kept):
    headers = ["--headers", kept / "headers.json", "--json"]
    # A redacted dream's receipt proves the date of a hash, and is "unchecked" as a whole.
    codes = {"restated": 0, "cited": 0, "withdrawn": 0, "sealed": 0, "redacted": 3}
    for name, code in codes.items():
        receipt = kept / f"{name}.receipt.json"
        steps = json.loads(dream(kept / "stranger", "verify", receipt, *headers, code=code))[
            "steps"
        ]
        assert {step["status"] for step in steps if step["name"] != "text"} == {"valid"}
    audit = json.loads(dream(kept / "owner", "audit", kept / "log.git", *headers))
    assert audit["kinds"]["dream"] == 5 and audit["faults"] == []


def test_the_registry_opens_whole_and_goes_on(kept):
    facts = json.loads((kept / "facts.json").read_text())
    token, sealed = facts["token"], facts["ids"]["sealed"]
    latest = ["git", "--git-dir", kept / "log.git", "show", "main:checkpoint"]
    (kept / "checkpoint").write_bytes(subprocess.check_output(latest))
    with LiveRegistry() as registry:
        registry.manage("restore_backup", kept / "backup.tar")
        registry.manage("resume_signing", kept / "checkpoint")
        registry.serve()
        assert as_it_was(public_answers(registry, token), facts["answers"]) == facts["answers"]

        dream(kept / "owner", "reveal", sealed, "--yes", url=registry.url, token=token)
        assert registry.get(f"dreams/{sealed}")["connection"] == facts["sealed_text"]["connection"]
        registry.manage("checkpoint")
        # An auditor who remembers the old log finds that the new one continues it.
        for log in (kept / "log.git", f"{registry.url}/log.git"):
            dream(kept / "owner", "audit", log, "--headers", kept / "headers.json")
