"""What subscribers run: a mail server and a webhook receiver, both on loopback."""

import json
import socket
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.standins.server import StandIn


class MailServer:
    def __init__(self):
        self.raw, self.refusals = [], {}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"smtp://127.0.0.1:{port}"
        self._server = Controller(self, hostname="127.0.0.1", port=port, ready_timeout=60)

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refusals:
            return f"{self.refusals[address]} <{address}> is refused"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.raw.append((envelope.rcpt_tos, envelope.content))
        return "250 OK"

    def letters(self, to=None):
        return [
            message_from_bytes(content, policy=policy.default)
            for recipients, content in self.raw
            if to is None or recipients == [to]
        ]


class Receiver(StandIn):
    def answer(self, request):
        return 204, b""

    @property
    def events(self):
        return [json.loads(request.body) for request in self.requests]

    @property
    def types(self):
        return [event["type"] for event in self.events]

    @property
    def ids(self):
        return [request.headers["webhook-id"] for request in self.requests]
