"""pg_dump and pg_restore, on the embedded database or an outside one."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection
from psycopg import sql
from psycopg.conninfo import make_conninfo

from common.errors import RegistryError
from registry.services.programs import POSTGRES_MAJOR, ensure_programs

# Put back, they would revive sessions that were ended and send old letters again.
_WITHOUT_ROWS = ("django_session", "accounts_letter")


def _programs() -> Path:
    """Those on PATH if they are of the server's major version; ours serve any that is no newer."""
    server = connection.cursor().connection.info.server_version // 10_000
    if not settings.EMBEDDED_DATABASE and (found := shutil.which("pg_dump")):
        version = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
        if re.search(rf"\(PostgreSQL\) {server}\b", version):
            return Path(found).parent
    if server > POSTGRES_MAJOR:
        raise RegistryError(f"put pg_dump, pg_restore and psql of PostgreSQL {server} on PATH")
    return ensure_programs(settings.HOME.programs)


def _client(program: str) -> tuple[list[str], dict[str, str]]:
    """A command line and its environment. Anybody on the machine can read the first."""
    given = connection.settings_dict
    names = {"dbname": "NAME", "host": "HOST", "port": "PORT", "user": "USER"}
    parts = {name: given[key] for name, key in names.items() if given[key]} | given["OPTIONS"]
    password = parts.pop("password", given["PASSWORD"])
    environment = {**os.environ, **({"PGPASSWORD": password} if password else {})}
    command = [str(_programs() / program), "--no-password", "--dbname", make_conninfo(**parts)]
    return command, environment


def _run(command: list[str], environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RegistryError(f"{Path(command[0]).name} failed: {done.stderr.strip()}")
    return done.stdout


def dump(snapshot: str, target: Path) -> None:
    command, environment = _client("pg_dump")
    skipped = [f"--exclude-table-data={table}" for table in _WITHOUT_ROWS]
    options = ["--format=custom", "--compress=1", f"--snapshot={snapshot}", f"--file={target}"]
    _run([*command, *options, *skipped], environment)


def load(source: Path, then: sql.Composable) -> None:
    """One transaction takes the dump and the statement `then`: killed, it leaves neither."""
    pg_restore = [str(_programs() / "pg_restore"), str(source)]
    contents = source.with_suffix(".list")
    # Only an extension's owner may comment on it, and pgvector's is often a superuser.
    items = _run([*pg_restore, "--list"]).splitlines(keepends=True)
    contents.write_text("".join(item for item in items if " COMMENT - EXTENSION " not in item))
    options = ["--no-owner", "--no-privileges", f"--use-list={contents}", "--file=-"]
    command, environment = _client("psql")
    with tempfile.TemporaryFile() as messages:
        with (
            suppress(BrokenPipeError),
            subprocess.Popen(
                [*command, "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=messages,
                bufsize=0,
            ) as psql,
        ):
            assert psql.stdin
            psql.stdin.write(b"BEGIN;\n")
            failed = subprocess.call([*pg_restore, *options], stdout=psql.stdin, stderr=messages)
            if not failed:
                psql.stdin.write(f"RESET search_path;\n{then.as_string()};\nCOMMIT;\n".encode())
        if psql.wait() or failed:
            messages.seek(0)
            cause = messages.read(2000).decode(errors="replace").strip()
            raise RegistryError(f"the database did not take the backup, and is unchanged: {cause}")
