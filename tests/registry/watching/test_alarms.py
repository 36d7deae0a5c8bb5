import socket

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection

from common.errors import RegistryError
from registry.home import Home
from registry.watching.alarms import raise_alarms
from tests.timestamps.support import append
from timestamps.models import Identity
from timestamps.publishing import checkpoint


@pytest.fixture(autouse=True)
def operator(db, settings, tmp_path):
    settings.HOME = Home(tmp_path / "home")
    settings.REGISTRY_OPERATORS = ["operator@example.invalid"]


def told(mailoutbox):
    return [letter.subject.partition(": ")[2] for letter in mailoutbox]


def test_each_trouble_is_mailed_once_until_it_comes_back(mailoutbox, wait):
    append()
    call_command("watch", once=True)
    wait(minutes=11)
    for _ in range(2):
        with pytest.raises(CommandError, match="checkpoint is overdue"):
            call_command("watch", once=True)
    assert told(mailoutbox) == ["checkpoint"] and mailoutbox[0].to == ["operator@example.invalid"]
    checkpoint()
    assert raise_alarms() == {}
    append()
    wait(minutes=11)
    raise_alarms()
    Identity.objects.update(hold="it is behind")
    raise_alarms()
    assert told(mailoutbox) == ["checkpoint", "checkpoint, worker", "hold"]


def test_a_dead_database_is_mailed_and_repeats_no_other_alarm(mailoutbox, wait):
    def down(*_):
        raise OperationalError("the connection is closed")

    append()
    wait(minutes=11)
    raise_alarms()
    with connection.execute_wrapper(down):
        raise_alarms()
        raise_alarms()
    raise_alarms()
    assert told(mailoutbox) == ["checkpoint", "database"]


def test_a_letter_that_failed_is_tried_again(settings, mailoutbox, wait):
    append()
    wait(minutes=11)
    working = settings.EMAIL_BACKEND
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = not_listening.getsockname()
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        with pytest.raises(RegistryError, match="could not be mailed"):
            raise_alarms()
    settings.EMAIL_BACKEND = working
    raise_alarms()
    assert told(mailoutbox) == ["checkpoint"]
