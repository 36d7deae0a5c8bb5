import socket
import stat
import threading
from datetime import timedelta
from email import message_from_bytes

import dj_email_url
import pytest
from aiosmtpd.controller import Controller
from django.db import connection
from django.test import Client
from django.utils import timezone

from accounts.models import Invitation, Letter, User
from accounts.outbox import send_due
from accounts.signin import ask_for_link, forget_unclaimed, invite
from accounts.users import delete_account, user_with_handle
from common.locks import Busy, job_lock
from common.models import Heartbeat
from tests.accounts.support import is_signed_in, link_in, mailed_link

pytestmark = pytest.mark.django_db


class Inbox:
    def __init__(self):
        self.letters, self.refusals = [], {}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return f"{self.refusals[address]} <{address}> is refused"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.letters.append((envelope.rcpt_tos, message_from_bytes(envelope.content)))
        return "250 OK"


def use_smtp(settings, port):
    for name, value in dj_email_url.parse(f"smtp://127.0.0.1:{port}").items():
        setattr(settings, name, value)


@pytest.fixture
def inbox(settings):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(Inbox(), hostname="127.0.0.1", port=port, ready_timeout=60)
    server.start()
    use_smtp(settings, port)
    yield server.handler
    server.stop()


@pytest.fixture
def folder(settings, tmp_path):
    settings.REGISTRY_HOME = tmp_path
    settings.EMAIL_BACKEND = "accounts.mailfiles.EmailBackend"
    return tmp_path / "mail"


def test_a_link_goes_out_by_smtp_once(inbox, client):
    ask_for_link("someone@example.org", "here")
    assert not inbox.letters
    assert (send_due(), send_due()) == (1, 0)
    [(to, letter)] = inbox.letters
    assert to == ["someone@example.org"]
    client.post(link_in(letter.get_payload()))
    assert is_signed_in(client)
    assert not Heartbeat.objects.get(name="mail").failing


def test_a_second_worker_gives_way(mailoutbox):
    ask_for_link("someone@example.org", "here")
    outcome = []

    def work():
        try:
            outcome.append(send_due())
        except Busy:
            outcome.append("busy")
        finally:
            connection.close()

    with job_lock("mail"):
        worker = threading.Thread(target=work)
        worker.start()
        worker.join()
    assert outcome == ["busy"]
    assert send_due() == len(mailoutbox) == 1


def test_a_refused_address_holds_up_no_other_and_is_not_published(inbox, client, caplog):
    inbox.refusals = {"gone@example.org": 550, "later@example.org": 450}
    for name in ("gone", "later", "fine"):
        ask_for_link(f"{name}@example.org", "here")
    assert send_due() == 1
    assert [letter.email for letter in Letter.objects.all()] == ["later@example.org"]
    status = client.get("/status/").text
    assert "SMTPRecipientsRefused 450" in status
    assert "example.org" not in status + caplog.text


def test_a_letter_waits_out_an_outage(settings, mailoutbox):
    working = settings.EMAIL_BACKEND
    ask_for_link("someone@example.org", "here")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        use_smtp(settings, deaf.getsockname()[1])
        assert send_due() == 0
    assert Heartbeat.objects.get(name="mail").failing
    settings.EMAIL_BACKEND = working
    assert send_due() == 0
    Letter.objects.update(send_at=timezone.now())
    assert send_due() == len(mailoutbox) == 1


def test_a_stale_letter_is_dropped_and_idling_leaves_no_heartbeat():
    ask_for_link("someone@example.org", "here")
    Letter.objects.update(asked_at=timezone.now() - timedelta(hours=2))
    assert send_due() == 0
    assert not Letter.objects.exists() and not Heartbeat.objects.exists()


def test_files_are_private_and_hold_the_longest_link_unbroken(folder, client):
    folder.mkdir(mode=0o755)
    longest = "/?" + "=" * 199
    client.post("/sign-in/", {"email": "someone@example.org"}, query_params={"next": longest})
    send_due()
    [file] = folder.iterdir()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert client.post(link_in(file.read_text())).url == longest


def test_deleting_an_account_removes_its_mail(folder):
    for name in ("leaving", "staying"):
        ask_for_link(f"{name}@example.org", "here")
    send_due()
    invite("leaving@example.org")
    delete_account(User.objects.get(email="leaving@example.org"))
    [file] = folder.iterdir()
    assert "staying@" in file.read_text()
    assert not Letter.objects.exists() and not Invitation.objects.exists()


def test_addresses_that_never_signed_in_are_forgotten():
    user_with_handle("daemon")
    Client().post(mailed_link("came@example.org"))
    mailed_link("never@example.org")
    mailed_link("asked-again@example.org")
    invite("invited@example.org")
    send_due()
    long_ago = timezone.now() - timedelta(days=31)
    User.objects.update(joined_at=long_ago)
    Invitation.objects.update(invited_at=long_ago)
    mailed_link("asked-again@example.org")
    forget_unclaimed()
    kept = {user.email or user.handle for user in User.objects.all()}
    assert kept == {"daemon", "came@example.org", "asked-again@example.org"}
    assert not Invitation.objects.exists()
