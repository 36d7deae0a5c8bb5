import dj_email_url
import pytest

from tests.notifications.support import Scene
from tests.standins.receivers import MailServer, Receiver


@pytest.fixture
def scene(owner, settings):
    settings.WEBHOOKS_ALLOW_PRIVATE = True
    return Scene(owner)


@pytest.fixture
def smtp(settings):
    with MailServer() as server:
        for name, value in dj_email_url.parse(server.url).items():
            setattr(settings, name, value)
        yield server


@pytest.fixture
def receiver():
    with Receiver() as stand_in:
        yield stand_in
