import tempfile
from email import message_from_bytes
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from django.conf import settings

from tests.deploy.stack import Stack


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content))
        return "250 OK"


@pytest.fixture
def stack():
    folder = Path(tempfile.mkdtemp(dir=settings.HOME.root.parent))
    folder.chmod(0o711)
    made = Stack(folder)
    made.inbox = Inbox()
    mail = Controller(
        made.inbox, "127.0.0.1", made.ports["mail"], server_hostname="localhost", ready_timeout=60
    )
    mail.start()
    yield made
    names = list(made.processes)
    made.stop()
    mail.stop()
    for name in names:
        print(name, made.log(name)[-1500:], sep="\n")
