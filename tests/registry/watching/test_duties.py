import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from accounts.outbox import send_due
from accounts.signin import ask_for_link
from common.heartbeats import record_failure, record_success
from common.models import Backup
from matching import backlog
from notifications.jobs import notify
from notifications.subscribing import ask_to_subscribe
from notifications.topics import Topic
from papers.models import Checkpoint as Harvested
from registry.watching.duties import duties
from tests.timestamps.support import append, batch, new_mirror
from timestamps.anchoring import anchor
from timestamps.mirror import push_mirror
from timestamps.publishing import checkpoint
from timestamps.signing import sign_waiting

pytestmark = pytest.mark.django_db


def state(name):
    return next(duty.state for duty in duties() if duty.name == name)


def test_a_quiet_registry_is_not_overdue(client, calendars, chain, wait):
    batch()
    anchor()
    calendars[0].commit(chain)
    anchor()
    Backup.objects.create(taken_at=timezone.now(), entries=1)
    wait(days=200)
    checkpoint()
    status = client.get("/status.json").json()
    assert (status["ok"], status["overdue"], status["anchored"]) == (True, [], 1)
    for name in ("checkpoint", "anchor", "backup"):
        assert status["work"][name]["age_seconds"] > 199 * 86_400
    assert client.get("/healthz/work").status_code == 200
    assert "overdue" not in client.get("/status/").text


def test_entries_wait_for_a_signature_and_for_git(client, wait):
    append()
    assert state("checkpoint") == "waiting"
    wait(minutes=11)
    assert "Overdue: checkpoint" in client.get("/status/").text
    assert client.get("/status/", headers={"Accept": "application/json"}).json()["ok"] is False
    assert (client.get("/healthz").status_code, client.get("/healthz/work").status_code) == (
        200,
        503,
    )
    sign_waiting()
    wait(minutes=11)
    assert state("checkpoint") == "overdue"
    checkpoint()
    assert state("checkpoint") == "idle"


def test_a_stamp_may_take_an_hour_and_a_block_a_day(calendars, chain, wait):
    batch()
    wait(hours=2)
    assert state("anchor") == "overdue"
    anchor()
    assert state("anchor") == "waiting"
    wait(hours=23)
    assert state("anchor") == "overdue"


def test_what_the_settings_rule_out_is_off(wait):
    batch()
    wait(days=9)
    assert [state(name) for name in ("anchor", "harvest", "mirror")] == ["off"] * 3


def test_a_harvest_needs_every_set(arxiv, wait):
    wait(days=2)
    assert state("harvest") == "overdue"
    Harvested("cs", timezone.now(), timezone.now()).save()
    assert state("harvest") == "waiting"
    Harvested("stat", timezone.now(), timezone.now()).save()
    assert state("harvest") == "idle"
    wait(hours=30)
    assert state("harvest") == "waiting"
    wait(hours=20)
    assert state("harvest") == "overdue"


def test_a_dream_waits_for_a_matcher_that_never_ran_or_has_stopped(owner, wait):
    owner.dream()
    wait(hours=2)
    assert state("match") == "overdue"
    record_success(backlog.DREAMS)
    assert state("match") == "idle"
    wait(hours=2)
    assert state("match") == "overdue"


@pytest.mark.parametrize("stage", [backlog.SEARCH, backlog.VERDICTS])
@pytest.mark.parametrize("ever_worked", [True, False])
def test_one_stage_that_fails_makes_matching_overdue(owner, wait, stage, ever_worked):
    owner.dream()
    if ever_worked:
        record_success(stage)
    wait(hours=2)
    record_success(backlog.DREAMS)
    record_failure(stage, "a fault")
    assert state("match") == "overdue"
    record_success(stage)
    assert state("match") == "idle"


def test_a_due_delivery_waits(wait):
    ask_to_subscribe("someone@example.invalid", Topic(), "all", False, "client")
    wait(hours=2)
    assert state("delivery") == "overdue"
    notify()
    assert state("delivery") == "idle"


def test_backup_mirror_and_mail(settings, tmp_path, wait):
    settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    batch()
    wait(days=3)
    ask_for_link("someone@example.invalid", "client")
    wait(minutes=16)
    names = ("backup", "mirror", "mail")
    assert [state(name) for name in names] == ["overdue"] * 3
    Backup.objects.create(taken_at=timezone.now(), entries=1)
    push_mirror()
    send_due()
    assert [state(name) for name in names] == ["idle"] * 3


def test_an_accept_header_that_cannot_be_read_gets_the_page(client):
    assert "<h1" in client.get("/status/", headers={"Accept": "a/b; x*=unknown''%41"}).text


@pytest.mark.parametrize("path", ["/healthz", "/healthz/work", "/status/", "/status.json"])
def test_every_check_fails_with_the_database(client, path):
    def down(*_):
        raise OperationalError("the connection is closed")

    with connection.execute_wrapper(down):
        response = client.get(path)
    assert response.status_code == 503 and "database" in response.text
