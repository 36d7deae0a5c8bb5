"""`restore` as an operator runs it: in another home, with its own database and processes."""

import json
import shutil
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from tests.live import LiveRegistry, eventually
from tests.registry.operations.support import MARK
from tests.timestamps.support import audited, branches, copy_of_log, every_object

# Accounts, ratings and the matcher's working state are not in the log.
NOT_LOGGED = ("handle", "rating", "papers_searched", "url")


def logged_part(value):
    if isinstance(value, list):
        return [logged_part(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {name: logged_part(item) for name, item in value.items() if name not in NOT_LOGGED}
    if "verdicts" in kept:
        kept["verdicts"] = sorted((v for v in kept["verdicts"] if v["id"]), key=lambda v: v["id"])
    return kept


@pytest.mark.slow
def test_the_public_record_comes_back_and_the_registry_goes_on(settings, story, tmp_path):
    story.tell()
    call_command("redact", story.private, reason="legal")
    call_command("anchor")
    paths = ("dreams", "runs", "hits")
    expected = {path: logged_part(story.owner.get(path).json()) for path in paths}
    assert len(expected["hits"]["items"]) == 2
    kinds = {"dream", "run", "reveal", "withdrawal", "redaction", "verdict", "protocol"}
    assert set(audited().kinds) >= kinds
    (tmp_path / "latest").write_bytes(story.owner.client.get("/log/checkpoint").content)

    with LiveRegistry(BITCOIN_HEADERS_URL=story.chain.url) as registry:
        done = json.loads(
            registry.manage("restore", copy_of_log(tmp_path / "clone"), "--json").stdout
        )
        assert (done["entries"], done["on_hold"]) == (audited().head.size, True)
        repository = registry.home / "log.git"
        assert branches(repository) == branches()
        assert MARK.encode() not in every_object(repository)
        shutil.copytree(settings.REGISTRY_KEYS, registry.home / "keys", dirs_exist_ok=True)

        registry.serve()
        assert {path: logged_part(registry.get(path)) for path in paths} == expected
        token = registry.token("owner", "--registrant", story.owner.user.registrant_id)
        new = {"connection": "Glaciers could date old photographs."}
        assert registry.post("dreams", token, new).status_code == 503

        registry.manage("resume_signing", tmp_path / "latest")
        id = registry.post("dreams", token, new).json()["id"]
        created = (timezone.now() + timedelta(days=9)).strftime("%a, %d %b %Y %H:%M:%S GMT")
        paper = {
            "id": "2702.00009",
            "title": "Dating Photographs by Ice",
            "abstract": f"We date photographs by their glaciers, following the idea in {id}.",
            "versions": [{"version": "v1", "created": created}],
        }
        (tmp_path / "papers.jsonl").write_text(json.dumps(paper))
        registry.manage("import_papers", tmp_path / "papers.jsonl")
        hits = eventually(lambda: (found := registry.get("hits")["items"])[2:] and found)
        assert hits[0]["dream"] == id
        assert logged_part(hits[1:]) == expected["hits"]["items"]
        eventually(lambda: registry.http.get(f"/log/{hits[0]['id']}.receipt.json").is_success)
        assert "Traceback" not in registry.output
        assert audited().sighting.first_departure(audited(repository).sighting) is None
