"""A registry's web server alone, with no worker to disturb it."""

import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from benchmarks.homes import BenchHome


@contextmanager
def web_server(home: BenchHome, application: str = "registry.wsgi") -> Iterator[str]:
    """Yields its address."""
    home.call("django.db.close_old_connections")  # Any call migrates.
    with home.database(), socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        options = [
            "--bind",
            f"fd://{listener.fileno()}",
            "--config",
            "python:registry.services.web",
        ]
        with subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options, application],
            env=home.environment | {"REGISTRY_URL": url},
            pass_fds=[listener.fileno()],
        ) as server:
            try:
                httpx.get(f"{url}/healthz", timeout=120, trust_env=False).raise_for_status()
                yield url
            finally:
                server.terminate()
