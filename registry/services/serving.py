"""Run the broker, web server, workers and schedule together until told to stop."""

import errno
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from django.conf import settings
from filelock import FileLock, Timeout

from common.errors import RegistryError
from dream_client.files import write_private
from registry.home import Home
from registry.schedule import Queue
from registry.services.identity import as_service_user, check_enterable, make_service_folder
from registry.services.postgres import Postgres
from registry.services.processes import Child, Children
from registry.services.programs import ensure_programs
from registry.services.workers import SCHEDULE_ARGUMENTS, check_broker, holds_key, worker_arguments

_READY_SECONDS = 120


@contextmanager
def sole_server(home: Home) -> Iterator[Children]:
    lock = FileLock(home.run_file("serve.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise RegistryError(
            f"the registry in {home.root} is already running, at {home.last_address()}. "
            "For a second one, set another REGISTRY_HOME."
        ) from None
    children = Children(home.run_file("children.json"))
    try:
        children.end_leftovers()
        yield children
    finally:
        children.stop()
        lock.release()


def listen(home: Home, host: str, port: int) -> tuple[socket.socket, str]:
    """Take the port before anything slow starts. Returns the socket and its address."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise RegistryError(f"port {port} is in use. Choose another with --port.") from None
        raise RegistryError(f"cannot listen on {host}, port {port}: {error}") from None
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
    write_private(home.run_file("address"), address.encode())
    return listener, address


def run(
    home: Home, children: Children, listener: socket.socket, on_ready: Callable[[], None]
) -> None:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    if settings.EMBEDDED_BROKER:
        children.start(_broker(home))
    else:
        check_broker()
    for child in _python_children(home, listener):
        children.start(child)
    deadline = time.monotonic() + _READY_SECONDS
    while not _answers(home.last_address()):
        if stopping.wait(0.1):
            return
        if time.monotonic() > deadline:
            raise RegistryError("the web server did not come up; its messages are above")
    on_ready()
    while not stopping.wait(2):
        children.restart_dead()
        if settings.EMBEDDED_DATABASE:
            try:
                Postgres(home).ensure_running()
            except RegistryError as error:
                print(error, file=sys.stderr)


def _answers(address: str) -> bool:
    try:
        reply = httpx.get(
            f"{address}/healthz", headers={"Host": "localhost"}, timeout=1, trust_env=False
        )
    except httpx.HTTPError:
        return False
    return reply.status_code == 200


def _broker(home: Home) -> Child:
    programs = ensure_programs(home.programs)
    check_enterable(programs)
    make_service_folder(home.sockets)
    log = (home.logs / "valkey.log").open("ab")
    # Nothing is saved: jobs find their work in the database, so a lost message is only a delay.
    options = ["--port", "0", "--unixsocketperm", "700", "--save", "", "--loglevel", "warning"]
    return Child(
        "broker",
        [programs / "valkey-server", "--unixsocket", home.sockets / "valkey.sock", *options],
        {"stdout": log, "stderr": log, **as_service_user()},
        stops_last=True,
    )


def _python_children(home: Home, listener: socket.socket) -> list[Child]:
    # gunicorn and Celery import from their working folder, which must not shadow our packages.
    # So paths that the operator gave relative to their own folder are made absolute first.
    paths = ("EMBEDDING_MODEL", "LOG_MIRROR_URL", "MATCHER_THRESHOLDS", "REGISTRY_PROGRAMS")
    given = {name: Path(os.environ[name]) for name in paths if os.environ.get(name)}
    absolute = {name: str(path.resolve()) for name, path in given.items() if path.exists()}
    environment = {**os.environ, **absolute, "REGISTRY_HOME": str(home.root)}
    options = {"cwd": home.root / "run", "env": environment}
    python = [sys.executable, "-W", "ignore:You're running the worker with superuser", "-m"]
    celery = [*python, "celery", "--app", "registry.schedule"]
    # With its own broker no other home can sign, and /status/ should name a missing key.
    signs = holds_key() or settings.EMBEDDED_BROKER
    prompt: list[Queue] = ["log", "notices"] if signs else ["notices"]
    web = "--config python:registry.services.web registry.wsgi"
    return [
        Child(
            "web server",
            [*python, "gunicorn", "--bind", f"fd://{listener.fileno()}", *web.split()],
            {**options, "pass_fds": [listener.fileno()]},
        ),
        Child("worker", [*celery, *worker_arguments(prompt)], options),
        # A process apart, so that its arithmetic cannot hold up a checkpoint or a notice.
        Child("matching worker", [*celery, *worker_arguments(["papers", "matching"])], options),
        Child("schedule", [*celery, *SCHEDULE_ARGUMENTS], options),
    ]
