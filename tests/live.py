"""A whole registry in its own home and processes, driven as an operator and a user would."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
from django.conf import settings

ROOT = Path(__file__).resolve().parents[1]


def eventually(check, seconds=120):
    """The first true result of `check`. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.2)
    return result


class LiveRegistry:
    def __init__(self, **environment):
        self.folder = Path(tempfile.mkdtemp(dir=settings.HOME.root.parent))
        self.folder.chmod(0o711)
        self.home = self.folder / "home"
        self.environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": "registry.settings",
            "REGISTRY_HOME": str(self.home),
            "REGISTRY_SCHEDULE_SECONDS": "3",
            **environment,
        }
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _command(self, arguments):
        return [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]

    def manage(self, *arguments, check=True):
        done = subprocess.run(
            self._command(arguments), env=self.environment, capture_output=True, text=True
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def token(self, handle, *options):
        return self.manage("create_token", handle, *options).stdout.splitlines()[-1]

    @property
    def output(self):
        return (self.folder / "output").read_text()

    def serve(self, *options):
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                self._command(["serve", "--port", "0", *options]),
                env=self.environment,
                stdout=output,
                stderr=output,
            )

        def address():
            assert self.process.poll() is None, self.output
            return re.search(r"running at (\S+)/\n", self.output)

        self.url = eventually(address, 600)[1]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        return self

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            self.process.wait(120)

    def get(self, path):
        return self.http.get(f"/api/v1/{path}").raise_for_status().json()

    def post(self, path, token, payload):
        headers = {"Authorization": f"Bearer {token}"}
        return self.http.post(f"/api/v1/{path}", json=payload, headers=headers)
