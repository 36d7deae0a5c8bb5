import shutil
import subprocess

import pytest
from django.core.management import call_command

from dreams.models import Dream
from tests.conftest import Caller
from timestamps.anchoring import anchor
from timestamps.publishing import checkpoint


@pytest.fixture
def clone(dream, settings):
    def cloned(name):
        checkpoint()
        folder = dream.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        subprocess.run(["git", "clone", "-q", settings.LOG_REPOSITORY, folder], check=True)
        return folder

    return cloned


def test_a_registrys_address_is_audited_with_its_anchors(dream, registry, live_server, mine):
    dream.push(dream.file("The first idea."))
    anchor()
    mine()
    dream.push(dream.file("The second idea."))
    anchor()
    checkpoint()
    done = dream("audit", live_server.url)
    assert done.code == 0 and "1 valid, 1 pending, 0 could not be checked" in done.out
    dream.set(BITCOIN_HEADERS_URL="")
    found = dream("audit", f"{live_server.url}/log.git", "--json").json
    assert (found["status"], found["entries"], found["anchors"]["unchecked"]) == ("valid", 4, 1)


def test_an_older_copy_is_a_fault_and_is_not_remembered(dream, registry, clone):
    dream.push(dream.file("The first idea."))
    older = clone("older")
    dream.push(dream.file("The second idea."))
    assert dream("audit", clone("newer")).code == 0
    for _ in range(2):
        done = dream("audit", older, "--json")
        assert done.code == 1 and done.json["faults"][0].startswith("entry 2 ")
    assert dream("audit", older, "--forget").code == 0
    assert dream("audit", older).code == 0


def test_another_log_under_a_new_key_at_the_same_place_is_caught(
    dream, transactional_db, owner, client, clone, settings
):
    first = owner.dream()["id"]
    assert dream("audit", clone("log")).code == 0
    call_command("flush", interactive=False)
    assert not Dream.objects.exists()
    settings.LOG_REPOSITORY = dream.folder / "second.git"
    Caller(client, "owner").dream()
    done = dream("audit", clone("log"))
    assert done.code == 1 and done.out.startswith(f"FAULT: entry 0 ({first})")
    assert dream("audit", clone("elsewhere")).code == 0


def test_an_unreadable_entry_is_named_rather_than_taken_for_dropped(dream, registry, clone):
    dream.push(dream.file("The first idea."))
    folder = clone("log")
    assert dream("audit", folder).code == 0
    max(folder.glob("entries/**/*.json")).write_text("{")
    author = ["-c", "user.name=log", "-c", "user.email=log@registry.example"]
    subprocess.run(["git", "-C", folder, *author, "commit", "-qam", "Edit"], check=True)
    faults = dream("audit", folder, "--json").json["faults"]
    assert faults and all(fault.startswith("entry 1 was changed") for fault in faults)


def test_what_cannot_be_opened_is_not_a_fault(dream):
    for source in (dream.folder, dream.folder / "missing"):
        done = dream("audit", source, "--json")
        assert (done.code, done.json["status"]) == (3, "unchecked")
