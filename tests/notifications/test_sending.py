"""The outbox under crashes, second workers and bad receivers."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from common.models import Heartbeat
from notifications import sending, webhooks
from notifications.endpoints import send_again, send_test
from notifications.jobs import notify, waiting_since
from notifications.models import Delivery
from notifications.rules import RETRY_DELAYS
from registry.operations.redaction import redact
from tests.notifications.support import ADDRESS, later, text_of
from tests.registry.operations.support import MARK, whole_database
from tests.standins.receivers import Receiver
from tests.timestamps.support import lost_from_the_database


def in_own_connection(work, **options):
    try:
        return work(**options)
    finally:
        connection.close()


def test_the_reference_library_accepts_the_signature(scene, receiver):
    secret = scene.webhook(receiver).secret
    pair = scene.hit(title="Öfen 窯")
    notify()
    [request] = receiver.requests
    event = Webhook(secret).verify(request.body, dict(request.headers))
    assert event["data"].items() >= {"dream_title": "Öfen 窯", "lead_days": 40}.items()
    assert event["data"]["url"].endswith(f"/hits/{pair.dream.public_id}/{pair.paper.arxiv_id}/")
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(request.body.replace(b"40", b"41"), dict(request.headers))


def test_a_mail_states_basis_lead_and_doubts(scene, smtp):
    reader = scene.reader()
    scene.hit(title="Kilns")
    notify()
    [letter] = smtp.letters(ADDRESS)
    assert letter["Subject"] == "[regtest] Hit (provisional): Kilns"
    for words in ("Lead time: 40 days", "Basis: machine", "not anchored in Bitcoin", "Annealed"):
        assert words in text_of(letter)
    assert letter["List-Unsubscribe"].strip().endswith(f"/unsubscribe/{reader.key}/>")
    assert letter["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    assert b"=?" not in smtp.raw[0][1]


@pytest.mark.parametrize(
    "title",
    [
        "A\r\nBcc: x@example.org",
        "A\u2028Bcc: x@example.org",
        "=?utf-8?q?A=0D=0ABcc:_x?=",
        "窯" * 300,
    ],
)
def test_a_title_cannot_add_a_header(scene, smtp, title):
    scene.reader()
    dream = scene.dream()
    type(dream).objects.update(title=title)
    scene.hit(dream)
    notify()
    [letter] = smtp.letters(ADDRESS)
    assert "Bcc" not in letter and letter["Subject"].isprintable() and not letter.defects
    assert max(map(len, smtp.raw[0][1].splitlines())) <= 998


def test_a_crash_after_sending_resends_under_the_same_id(scene, receiver, smtp):
    scene.webhook(receiver)
    scene.reader()
    scene.hit()
    with patch.object(sending, "record_result", side_effect=SystemExit), pytest.raises(SystemExit):
        notify()
    notify()
    notify()
    assert len(receiver.ids) == len(smtp.raw) == 2 and len(set(receiver.ids)) == 1
    assert smtp.raw[0] == smtp.raw[1]


def test_a_database_put_back_resends_under_the_same_id(scene, receiver):
    scene.webhook(receiver)
    scene.hit()
    with lost_from_the_database():
        notify()
    notify()
    assert len(receiver.ids) == 2 and len(set(receiver.ids)) == 1


@pytest.mark.django_db(transaction=True)
def test_workers_side_by_side_send_each_notice_once(scene, receiver, smtp):
    scene.webhook(receiver)
    for number in range(4):
        scene.reader(address=f"reader{number}@example.org")
    for _ in range(3):
        scene.hit()
    with ThreadPoolExecutor(3) as pool:
        for run in [pool.submit(in_own_connection, notify) for _ in range(3)]:
            run.result()
    assert len(receiver.ids) == len(set(receiver.ids)) == 3
    assert len(smtp.raw) == len({letter["Message-ID"] for letter in smtp.letters()}) == 12


@pytest.mark.django_db(transaction=True)
def test_a_hanging_receiver_delays_neither_others_nor_later_hits(scene, receiver, monkeypatch):
    monkeypatch.setattr(sending, "LOOK_AGAIN_SECONDS", 0.05)
    monkeypatch.setattr(webhooks, "ANSWER_SECONDS", 120)
    arrived, release = threading.Semaphore(0), threading.Event()
    receiver.override = lambda request: arrived.release()
    with Receiver() as hanging, ThreadPoolExecutor(1) as pool:
        hanging.override = lambda request: release.wait() and None
        scene.webhook(hanging)
        scene.webhook(receiver)
        scene.hit()
        run = pool.submit(in_own_connection, notify, scheduled=True)
        try:
            assert arrived.acquire(timeout=60)
            scene.hit()
            assert arrived.acquire(timeout=60)
            assert len(hanging.requests) <= 1 and not run.done()
        finally:
            release.set()
        assert run.result().webhooks == 4


def test_retries_back_off_then_give_up_and_can_be_asked_for(scene, receiver):
    webhook = scene.webhook(receiver)
    scene.hit()
    receiver.override = lambda request: (500, b"the receiver's own words")
    waited = timedelta()
    for tries, delay in enumerate([timedelta(), *RETRY_DELAYS], 1):
        waited += delay
        with later(seconds=waited.total_seconds()):
            assert notify().failed_webhooks == 1
        assert len(receiver.requests) == tries
        if tries == 5:
            assert notify().failed_webhooks == 0 and not waiting_since()
    delivery = Delivery.objects.get()
    assert (delivery.state, delivery.attempts[-1]["status"]) == ("failed", 500)
    assert "own words" not in whole_database()
    receiver.override = None
    send_again(webhook, delivery.public_id)
    assert notify().webhooks == 1 and len(set(receiver.ids)) == 1


def test_tries_by_hand_use_up_no_delivery(scene, receiver):
    scene.webhook(receiver)
    scene.hit()
    receiver.override = lambda request: (500, b"")
    notify()
    Delivery.objects.update(failures=len(RETRY_DELAYS))
    assert notify(early=True).failed_webhooks == 1
    assert Delivery.objects.get().state == "waiting"


def test_retry_after_is_obeyed_and_a_redirect_is_not(scene, receiver):
    with Receiver() as elsewhere:
        scene.webhook(receiver)
        scene.hit()
        receiver.override = lambda _: (307, b"", {"Location": elsewhere.url, "Retry-After": "7200"})
        notify()
    delivery = Delivery.objects.get()
    assert elsewhere.requests == [] and "not followed" in delivery.attempts[0]["problem"]
    assert delivery.due_at > timezone.now() + timedelta(hours=1)


def test_gone_pauses_a_webhook_and_a_test_resumes_it(scene, receiver):
    webhook = scene.webhook(receiver)
    receiver.override = lambda request: (410, b"")
    for _ in range(2):
        scene.hit()
        notify(early=True)
    assert len(receiver.requests) == 1
    receiver.override = None
    send_test(webhook)
    notify(early=True)
    assert sorted(receiver.types[1:]) == ["hit.found", "hit.found", "webhook.test"]


def test_a_refused_address_stops_no_other_and_is_tried_again(scene, smtp):
    scene.reader(address="full@example.org")
    scene.reader()
    scene.hit()
    smtp.refusals["full@example.org"] = 550
    done = notify()
    assert (done.mails, done.failed_mails) == (1, 1)
    assert "example.org" not in Heartbeat.objects.get(name="mail").error
    smtp.refusals.clear()
    assert notify(early=True).mails == 1 and len(smtp.raw) == 2


def test_a_mail_server_that_is_down_fails_the_command_and_loses_nothing(scene, smtp, settings):
    scene.reader()
    scene.hit()
    port = settings.EMAIL_PORT
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_PORT = deaf.getsockname()[1]
        with pytest.raises(CommandError, match="ConnectionRefusedError"):
            call_command("notify")
        Delivery.objects.update(failures=len(RETRY_DELAYS))
        with later(weeks=1):
            assert notify().failed_mails == 1
    settings.EMAIL_PORT = port
    call_command("notify", "--now")
    assert len(smtp.raw) == 1


def test_redacted_text_is_in_no_waiting_notice_or_log(scene, receiver, smtp):
    scene.webhook(receiver)
    scene.reader()
    pair = scene.hit(connection=f"{MARK} kilns could cool caches.", title=MARK)
    receiver.override, smtp.refusals[ADDRESS] = lambda request: (500, request.body), 450
    notify()
    redact(pair.dream.public_id, "privacy")
    receiver.override, smtp.refusals = None, {}
    notify(early=True)
    assert receiver.events[-1]["data"]["dream_title"] == "Removed dream"
    assert MARK not in smtp.letters()[0].as_string() + whole_database()
