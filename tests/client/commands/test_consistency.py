"""The client holds a registry to the checkpoint that it kept."""

import pytest

from dream_client.notes import TreeHead, sign
from timestamps import keys
from timestamps.publishing import checkpoint
from timestamps.signing import latest_checkpoint, replace_key


@pytest.fixture
def known(dream, registry):
    return dream.push(dream.file("The first idea."))[0]


def forged(size):
    """Properly signed, but of another history."""
    key = keys.signer(keys.identity().verifier)
    return sign(TreeHead(key.verifier.name, size, bytes(32)).text, [key])


@pytest.mark.parametrize("size", [1, 2, 3], ids=["shrunk", "same-size", "grown"])
def test_a_fork_is_loud_and_its_evidence_is_kept(size, dream, registry, known, owner):
    honest = latest_checkpoint().note
    owner.dream()
    checkpoint()
    note = forged(size)
    registry.on("/log/checkpoint", lambda _: (200, note))
    for command in (["push", dream.file("Another."), "--yes"], ["status"], ["verify", known]):
        done = dream(*command)
        assert done.code == 1 and "FORKED" in done.out + done.err, command
    assert len(registry.posts) == 1
    evidence = {path.read_text("utf-8") for path in dream.home.rglob("evidence/*/*.checkpoint")}
    assert evidence == {honest, note}


def test_a_receipt_from_another_history_is_a_fork(dream, registry, owner):
    dream_id = owner.dream()["id"]
    checkpoint()
    note = forged(1)
    registry.on("/log/checkpoint", lambda _: (200, note))
    done = dream("verify", dream_id)
    assert done.code == 1 and "FORKED" in done.out
    assert not list(dream.home.rglob("*.receipt.json"))


@pytest.mark.parametrize("reply", [(500, ""), (200, "<html>"), (200, '{"proof": ["?"]}')])
def test_could_not_check_is_not_a_fork(reply, dream, registry, known, owner):
    [kept] = dream.home.rglob("checkpoint.json")
    before = kept.read_bytes()
    owner.dream()
    checkpoint()
    registry.on("/log/consistency", lambda _: reply)
    done = dream("status")
    assert done.code == 0 and "could not be checked" in done.err
    assert kept.read_bytes() == before


@pytest.mark.parametrize(("new_origin", "word"), [(False, "key has changed"), (True, "origin")])
def test_a_new_key_or_origin_is_reported_once(new_origin, word, dream, known):
    replace_key(new_origin=new_origin)
    done = dream("status")
    assert done.code == 0 and word in done.err
    assert dream("status").err == ""
