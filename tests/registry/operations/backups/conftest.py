import secrets

import pytest
from django.db import connection


@pytest.fixture
def move(transactional_db, settings, tmp_path):
    """A function that leaves this process with an empty database and, by default, an empty home."""
    original, made = connection.settings_dict["NAME"], []

    def use(name):
        connection.close()
        connection.settings_dict["NAME"] = name

    def run(*, keep_home=False):
        made.append(name := f"restored_{secrets.token_hex(4)}")
        with connection.cursor() as cursor:
            cursor.execute(f"CREATE DATABASE {name}")
        use(name)
        if not keep_home:
            (tmp_path / name).mkdir()
            settings.LOG_REPOSITORY = tmp_path / name / "log.git"
            settings.REGISTRY_KEYS = tmp_path / name / "keys"

    yield run
    use(original)
    with connection.cursor() as cursor:
        for name in made:
            cursor.execute(f"DROP DATABASE {name} WITH (FORCE)")
