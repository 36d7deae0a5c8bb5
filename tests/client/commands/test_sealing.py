import os
import shutil

import pytest

from dreams.models import Dream

KILNS = "Retire a cache slowly, as a kiln is cooled."
BUSES = "Bus bunching and clumped code reviews have one cause."


def test_a_body_is_on_disk_before_its_hash_is_sent_and_opens_it_later(dream, registry):
    seen = []
    registry.on("/runs", lambda _: seen.extend(dream.home.glob("sealed/*.json")))
    path = dream.file(KILNS)
    [dream_id] = dream.push(path, "--seal")
    assert KILNS in seen[0].read_text()
    assert dream.push(path) == []
    assert dream("verify", dream_id, "--json").json["steps"][0]["status"] == "valid"
    assert "a kiln" not in registry.all_sent
    assert dream("reveal", dream_id, terminal=True, typed="n\n").code == 1
    assert Dream.objects.get().is_sealed
    done = dream("reveal", dream_id)
    assert done.code == 0 and KILNS in done.out
    assert Dream.objects.get().connection == KILNS
    assert dream("reveal", dream_id).code == 0


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")
def test_only_the_owner_can_read_the_home(dream, registry):
    before = os.umask(0)
    try:
        dream.push(dream.file(KILNS), "--seal")
        dream("status")
    finally:
        os.umask(before)
    modes = {path.stat().st_mode & 0o777 for path in (dream.home, *dream.home.rglob("*"))}
    assert modes == {0o600, 0o700}


def test_once_sealed_it_is_sealed_under_any_account(dream, registry, outsider):
    dream.push(dream.file(KILNS), "--seal")
    dream.set(DREAM_TOKEN=outsider.token)
    assert len(dream.push(dream.file(KILNS))) == 1
    assert "a kiln" not in registry.all_sent


def test_sealing_what_is_public_says_so(dream, registry):
    dream.push(dream.file(KILNS))
    assert "in the open before" in dream("push", dream.file(KILNS), "--yes", "--seal").err


def test_a_repeat_never_replaces_the_body_that_opens_it(dream, registry):
    first = dream.push(dream.file(KILNS), "--seal")
    shutil.rmtree(dream.home / "registries")
    assert dream.push(dream.file({"connection": KILNS, "band": "Q4"}), "--seal") == first
    assert len(list(dream.home.glob("sealed/*.json"))) == 2
    assert dream("reveal", first[0]).code == 0
    assert Dream.objects.get().details == {}


def test_a_missing_body_is_named(dream, registry):
    [dream_id] = dream.push(dream.file(KILNS), "--seal")
    [body] = dream.home.glob("sealed/*.json")
    body.unlink()
    done = dream("reveal", dream_id)
    assert done.code == 1 and body.name in done.err


def test_a_warning_holds_back_an_unattended_reveal(dream, registry):
    [dream_id] = dream.push(dream.file("As noted in /home/someone/notes."), "--seal")
    for options in ([], ["--yes"]):
        done = dream("reveal", dream_id, *options)
        assert done.code == 1 and "home path" in done.out
    assert "someone" not in registry.all_sent
    assert dream("reveal", dream_id, "--despite-warnings").code == 0
    assert not Dream.objects.get().is_sealed


def test_the_registry_cannot_have_another_dream_opened(dream, registry):
    kilns, _ = dream.push(dream.file(KILNS, BUSES), "--seal")
    other = registry.runs[0]["dreams"][1]["sealed"]["body_sha256"]
    registry.rewrite(kilns, lambda fields: fields.update(body_sha256=other))
    assert dream("reveal", kilns).code == 1
    assert "bunching" not in registry.all_sent
