import contextlib
import shutil
from pathlib import Path

import pytest
from django.conf import settings as django_settings
from hypothesis import settings as hypothesis_settings

from accounts.tokens import create_token
from accounts.users import user_with_handle
from registry.services.postgres import Postgres
from tests.standins.arxiv import Arxiv
from tests.standins.bitcoin import Bitcoin
from tests.standins.calendar import Calendar

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_unconfigure():
    shutil.rmtree(django_settings.HOME.root.parent, ignore_errors=True)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """pytest-django asks for this before it makes the test database."""
    with Postgres(django_settings.HOME).in_use():
        yield


@pytest.fixture(autouse=True)
def own_log_folders(settings, tmp_path):
    settings.LOG_REPOSITORY = tmp_path / "log.git"
    settings.REGISTRY_KEYS = tmp_path / "keys"


@pytest.fixture(scope="session")
def shared_data():
    if not DATA.is_dir():
        pytest.skip("the real test data is not at ../shared/data")
    return DATA


class Caller:
    """An account with a token, calling the API through Django's test client."""

    def __init__(self, client, handle):
        self.client = client
        self.user = user_with_handle(handle)
        self.token = create_token(self.user)

    def post(self, path, payload, **headers):
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        return self.client.post(f"/api/v1/{path}", payload, "application/json", headers=headers)

    def get(self, path):
        return self.client.get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {self.token}"})

    def dream(self, connection="Caches could be retired as kilns are cooled.", **fields):
        """Register one, and return the API's description of it."""
        response = self.post("dreams", {"connection": connection, **fields})
        assert response.status_code == 201, response.content
        return response.json()


@pytest.fixture
def owner(db, client):
    return Caller(client, "owner")


@pytest.fixture
def outsider(db, client):
    return Caller(client, "outsider")


@pytest.fixture
def chain(settings):
    with Bitcoin() as stand_in:
        settings.BITCOIN_HEADERS_URLS = [stand_in.url]
        yield stand_in


@pytest.fixture
def calendars(settings):
    with contextlib.ExitStack() as stack:
        stand_ins = [stack.enter_context(Calendar()) for _ in range(4)]
        settings.OTS_CALENDARS = settings.OTS_UPGRADE_HOSTS = [each.url for each in stand_ins]
        yield stand_ins


@pytest.fixture
def arxiv(settings):
    with Arxiv() as stand_in:
        for name, value in stand_in.environment.items():
            setattr(settings, name, value)
        yield stand_in
