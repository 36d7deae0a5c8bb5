"""The loopback hosts around the drill's registry, and what its subscribers received."""

import json
import socket
from contextlib import ExitStack
from email import message_from_bytes, policy
from typing import Any

from aiosmtpd.controller import Controller

from tests.standins.arxiv import Arxiv
from tests.standins.bitcoin import Bitcoin
from tests.standins.calendar import Calendar
from tests.standins.server import Request, StandIn


class Receiver(StandIn):
    """Of webhooks. `events` holds each call's id and body."""

    def __init__(self) -> None:
        super().__init__()
        self.events: list[tuple[str, dict[str, Any]]] = []

    def answer(self, request: Request) -> tuple[int, str]:
        self.events.append((request.headers["webhook-id"], json.loads(request.body)))
        return 200, ""


class Inbox:
    """`letters` holds each mail's id and text."""

    def __init__(self) -> None:
        self.letters: list[tuple[str, str]] = []

    async def handle_DATA(self, server: object, session: object, envelope: Any) -> str:
        letter = message_from_bytes(envelope.content, policy=policy.default)
        body: Any = letter.get_body(["plain"])
        self.letters.append((letter["Message-ID"], body.get_content()))
        return "250 OK"


class Outside:
    def __init__(self, stack: ExitStack) -> None:
        self.chain = stack.enter_context(Bitcoin())
        self.calendars = [stack.enter_context(Calendar()) for _ in range(4)]
        self.arxiv = stack.enter_context(Arxiv())
        self.receiver = stack.enter_context(Receiver())
        self.inbox = Inbox()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._mail_port = probe.getsockname()[1]
        mail = Controller(self.inbox, hostname="127.0.0.1", port=self._mail_port)
        mail.start()
        stack.callback(mail.stop)

    @property
    def environment(self) -> dict[str, str]:
        return {
            "OTS_CALENDARS": ",".join(calendar.url for calendar in self.calendars),
            "BITCOIN_HEADERS_URL": self.chain.url,
            "EMAIL_URL": f"smtp://127.0.0.1:{self._mail_port}",
            "WEBHOOKS_ALLOW_PRIVATE": "1",
            **self.arxiv.environment,
        }

    def mine(self) -> None:
        for calendar in self.calendars:
            if calendar.waiting:
                calendar.commit(self.chain)
