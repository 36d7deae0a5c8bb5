"""The loopback hosts around the drill's registry."""

from contextlib import ExitStack

from tests.standins.arxiv import Arxiv
from tests.standins.bitcoin import Bitcoin
from tests.standins.calendar import Calendar
from tests.standins.receivers import MailServer, Receiver


class Outside:
    def __init__(self, stack: ExitStack) -> None:
        self.chain = stack.enter_context(Bitcoin())
        self.calendars = [stack.enter_context(Calendar()) for _ in range(4)]
        self.arxiv = stack.enter_context(Arxiv())
        self.receiver = stack.enter_context(Receiver())
        self.mail = stack.enter_context(MailServer())

    @property
    def environment(self) -> dict[str, str]:
        return {
            "OTS_CALENDARS": ",".join(calendar.url for calendar in self.calendars),
            "BITCOIN_HEADERS_URL": self.chain.url,
            "EMAIL_URL": self.mail.url,
            "WEBHOOKS_ALLOW_PRIVATE": "1",
            **self.arxiv.environment,
        }

    def mine(self) -> None:
        for calendar in self.calendars:
            if calendar.waiting:
                calendar.commit(self.chain)
