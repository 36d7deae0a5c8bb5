"""The server's side of git's smart HTTP protocol, version 0.

Unlike version 2, it hands out only what the branches lead to.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator

from django.conf import settings

from timestamps.repository import Repository

_IDLE_SECONDS = 120


def is_ready() -> bool:
    return bool((settings.LOG_REPOSITORY / "HEAD").exists())


def advertise_refs() -> Iterator[bytes]:
    yield b"001e# service=git-upload-pack\n0000"
    yield from _upload_pack(b"", "--advertise-refs")


def send_pack(request: bytes) -> Iterator[bytes]:
    return _upload_pack(request)


def _upload_pack(request: bytes, *options: str) -> Iterator[bytes]:
    repository = Repository(settings.LOG_REPOSITORY)
    command = ["git", "upload-pack", "--strict", "--stateless-rpc", f"--timeout={_IDLE_SECONDS}"]
    with tempfile.TemporaryFile() as spool:
        spool.write(request)
        spool.seek(0)
        with subprocess.Popen(
            [*command, *options, repository.path],
            stdin=spool,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.environ.get("PATH", os.defpath), **repository.environment},
        ) as process:
            assert process.stdout
            try:
                while chunk := os.read(process.stdout.fileno(), 2**16):
                    yield chunk
            finally:
                process.kill()
