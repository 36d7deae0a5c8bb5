"""The embedded PostgreSQL, shared by all processes of one home and stopped by the last of them."""

import fcntl
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from filelock import FileLock

from common.errors import RegistryError
from registry.home import Home
from registry.services.identity import as_service_user, check_enterable, make_service_folder
from registry.services.programs import ensure_programs

_START_SECONDS = 120
_NO_SUCH_PROCESS = 2**31 - 1


class Postgres:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.data = home.root / "postgres"
        self._control = FileLock(home.run_file("postgres.lock"))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep it running. A server left by a killed run is taken over, and stopped in the end."""
        self.home.create()
        with self.home.run_file("postgres.users").open("w") as users:
            with self._control:
                fcntl.flock(users, fcntl.LOCK_SH)
            try:
                self.ensure_running()
                yield
            finally:
                with self._control:
                    with suppress(BlockingIOError):
                        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        self._stop()
                    fcntl.flock(users, fcntl.LOCK_UN)

    def ensure_running(self) -> None:
        with self._control:
            if not self._answers():
                self._start()

    def _start(self) -> None:
        check_enterable(self.home.root)
        programs = ensure_programs(self.home.programs)
        check_enterable(programs)
        make_service_folder(self.home.sockets)
        if not self.data.exists():
            self._create_cluster(programs)
        make_service_folder(self.data)
        if not (self.home.sockets / ".s.PGSQL.5432").exists():
            # A cleaner of /tmp can take the socket from under a running server.
            self._stop()
        log = self.home.logs / "postgres.log"
        deadline = time.monotonic() + _START_SECONDS
        launches = 0
        child = None
        while not self._answers():
            launching = child is not None and child.poll() is None
            if time.monotonic() > deadline or (launches == 5 and not launching):
                tail = "\n".join(log.read_text(errors="replace").splitlines()[-6:])
                raise RegistryError(f"PostgreSQL did not start. The end of {log}:\n{tail}")
            if not launching and self._server() is None:
                # The backends of a killed server need a moment to let go of its memory.
                time.sleep(launches)
                child = self._launch(programs, log)
                launches += 1
            time.sleep(0.05)

    def _launch(self, programs: Path, log: Path) -> "subprocess.Popen[bytes]":
        # No server is running, but its old process id may now be a zombie's or a stranger's.
        # Only that line is replaced: the rest lets PostgreSQL notice surviving backends.
        pid_file = self.data / "postmaster.pid"
        if pid_file.exists():
            lines = pid_file.read_text().splitlines(keepends=True)
            pid_file.write_text("".join([f"{_NO_SUCH_PROCESS}\n", *lines[1:]]))
        (self.home.sockets / ".s.PGSQL.5432.lock").unlink(missing_ok=True)
        with log.open("ab") as output:
            return subprocess.Popen(
                [programs / "postgres", "-D", self.data, "-k", self.home.sockets, "-h", ""],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **as_service_user(),
            )

    def _create_cluster(self, programs: Path) -> None:
        unfinished = self.data.with_name("postgres.new")
        shutil.rmtree(unfinished, ignore_errors=True)
        make_service_folder(unfinished)
        options = (
            "-U registry -E UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8 "
            "--auth-local=trust --auth-host=reject -c jit=off -c log_min_error_statement=panic"
        )
        steps: list[tuple[list[str | Path], str]] = [
            ([programs / "initdb", "-D", unfinished, *options.split()], ""),
            (
                [programs / "postgres", "--single", "-D", unfinished, "postgres"],
                "CREATE DATABASE registry\n",
            ),
        ]
        for command, statements in steps:
            done = subprocess.run(
                command, input=statements, capture_output=True, text=True, **as_service_user()
            )
            if done.returncode:
                raise RegistryError(f"could not make the database: {done.stderr.strip()}")
        unfinished.rename(self.data)

    def _answers(self) -> bool:
        try:
            psycopg.connect(
                host=str(self.home.sockets), port=5432, user="registry", connect_timeout=10
            ).close()
        except psycopg.OperationalError:
            return False
        return True

    def _server(self) -> psutil.Process | None:
        try:
            pid = int((self.data / "postmaster.pid").read_text().split()[0])
            process = psutil.Process(pid)
            return process if str(self.data) in process.cmdline() else None
        except (OSError, ValueError, IndexError, psutil.Error):
            return None

    def _stop(self) -> None:
        if server := self._server():
            with suppress(psutil.NoSuchProcess):
                server.send_signal(signal.SIGINT)  # PostgreSQL's fast shutdown
            deadline = time.monotonic() + _START_SECONDS
            while self._server() and time.monotonic() < deadline:
                time.sleep(0.02)
