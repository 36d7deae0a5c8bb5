"""The real git, against a real socket."""

import gzip
import subprocess

import pytest
from django.core.management import call_command

from dream_client import layout
from dream_client.audit import audit_log
from dream_client.clone import Clone, open_log
from dream_client.record import sha256
from tests.client.proofs.support import git
from tests.timestamps.support import audited, batch, branches, every_object
from timestamps.headers import CheckedHeaders


@pytest.fixture
def url(live_server, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    return f"{live_server.url}/log.git"


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_clone_pull_and_audit(url, client, tmp_path, calendars, autocrlf):
    [first, *_] = batch(3)
    call_command("anchor")
    git(tmp_path, "clone", "--config", f"core.autocrlf={autocrlf}", url)
    clone = tmp_path / "log"
    assert (clone / "checkpoint").read_bytes() == client.get("/log/checkpoint").content
    assert (clone / "key").read_bytes() == client.get("/log/key").content
    assert (clone / layout.entry_path(0)).read_bytes() == first.data
    assert sha256(git(clone, "show", f"origin/bodies:{layout.body_path(0)}")) == first.body_sha256
    assert "RFC 6962" in (clone / "README.md").read_text(encoding="utf-8")
    assert audited(clone).anchors == {"pending": 1}
    batch(2)
    git(clone, "pull", "--ff-only")
    assert audited(clone).head.size == 5
    with open_log(clone.as_uri()) as by_url:
        assert audit_log(by_url, CheckedHeaders()).faults == []


def test_an_audit_takes_the_registrys_address(url, live_server):
    batch(2)
    with open_log(f"{live_server.url}/") as clone:
        audit = audit_log(clone, CheckedHeaders())
    assert (audit.faults, audit.head.size) == ([], 2)


def test_nothing_can_be_pushed(url, client, tmp_path):
    batch()
    before = branches()
    git(tmp_path, "clone", url)
    git(tmp_path / "log", "commit", "--allow-empty", "-m", "Mine")
    with pytest.raises(subprocess.CalledProcessError) as refused:
        git(tmp_path / "log", "push")
    assert b"read-only" in refused.value.stderr
    assert client.post("/log.git/git-receive-pack").status_code == 403
    for path in ("config", "HEAD", "objects/info/packs"):
        assert client.get(f"/log.git/{path}").status_code == 404
    assert branches() == before


def test_after_a_redaction_old_clones_follow_and_new_ones_lack_the_text(url, owner, tmp_path):
    id = owner.dream("A private matter.")["id"]
    batch()
    git(tmp_path, "clone", url, "old")
    old_bodies = branches()[1]
    call_command("redact", id, reason="privacy")
    git(tmp_path / "old", "fetch")
    assert "git pull" in audit_log(Clone(tmp_path / "old"), CheckedHeaders()).faults[0]
    git(tmp_path / "old", "pull", "--ff-only")
    assert audited(tmp_path / "old").redacted == 1
    git(tmp_path, "clone", url, "new")
    with pytest.raises(subprocess.CalledProcessError):
        git(tmp_path / "new", "fetch", "origin", old_bodies)
    assert b"private matter" not in every_object(tmp_path / "new")


def test_requests_that_git_would_not_make(db, client):
    assert client.get("/log.git/info/refs?service=git-upload-pack").status_code == 503
    batch()
    assert client.get("/log.git/info/refs").status_code == 403

    def post(data, **headers):
        kind = "application/x-git-upload-pack-request"
        return client.post("/log.git/git-upload-pack", data, kind, headers=headers)

    zipped = {"Content-Encoding": "gzip"}
    assert post(b"junk", **zipped).status_code == 400
    assert post(gzip.compress(bytes(2**22)), **zipped).status_code == 413
    assert b"PACK" not in post(b"junk").getvalue()
    wanted = f"0032want {branches()[0]}\n00000009done\n".encode()
    assert b"PACK" in post(gzip.compress(wanted), **zipped).getvalue()
