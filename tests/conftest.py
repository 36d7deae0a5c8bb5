import shutil
from pathlib import Path

import pytest
from django.conf import settings as django_settings
from hypothesis import settings as hypothesis_settings

from registry.services.postgres import Postgres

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
