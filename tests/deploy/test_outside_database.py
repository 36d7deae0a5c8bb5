import json
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_role_that_is_no_superuser_backs_up_and_restores(stack, tmp_path):
    stack.make_database()
    elsewhere = {"DATABASE_URL": stack.database_url("restored"), "REGISTRY_HOME": str(tmp_path)}
    with Path(stack.manage("backup")).open() as file:
        done = json.loads(stack.manage("restore_backup", "-", "--json", stdin=file, **elsewhere))
    assert done["on_hold"]
    [key] = (stack.folder / "home" / "keys").glob("*.key")
    assert (tmp_path / "keys" / key.name).read_bytes() == key.read_bytes()
