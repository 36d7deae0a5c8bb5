"""Where a registry keeps its local state. Settings read this, so it imports no Django."""

import hashlib
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from common.errors import RegistryError
from dream_client.files import write_private

# A socket's path may have 103 bytes on macOS, and PostgreSQL adds /.s.PGSQL.5432.
_LONGEST_SOCKET_FOLDER = 88
SECRET_KEY_FILE = "django.secret"


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> "Home":
        if chosen := os.environ.get("REGISTRY_HOME"):
            return cls(Path(chosen).expanduser().resolve())
        if os.geteuid() == 0:
            return cls(Path("/var/lib/dream-registry").resolve())
        return cls(platformdirs.user_data_path("dream-registry").resolve())

    def create(self) -> None:
        try:
            make_enterable_folder(self.root)
            (self.root / "run").mkdir(mode=0o700, exist_ok=True)
            self.logs.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise RegistryError(
                f"cannot keep the registry's state in {self.root}: {error.strerror}. "
                "Set REGISTRY_HOME to a folder that you can write to."
            ) from error

    @property
    def programs(self) -> Path:
        shared = os.environ.get("REGISTRY_PROGRAMS")
        return Path(shared).expanduser().resolve() if shared else self.root / "programs"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def keys(self) -> Path:
        return self.root / "keys"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def demo_marker(self) -> Path:
        return self.root / "DEMO"

    @property
    def sockets(self) -> Path:
        inside = self.root / "sockets"
        # Other characters would need quoting in libpq's and Celery's addresses.
        plain = all(char.isascii() and (char.isalnum() or char in "/._-") for char in str(inside))
        if plain and len(str(inside)) <= _LONGEST_SOCKET_FOLDER:
            return inside
        digest = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]
        return Path(f"/tmp/dream-registry-{digest}")

    def run_file(self, name: str) -> Path:
        return self.root / "run" / name

    def last_address(self) -> str:
        """Where `serve` last listened, so that commands beside it print the right links."""
        try:
            return self.run_file("address").read_text()
        except OSError:
            return "http://127.0.0.1:8000"

    def secret_key(self) -> str:
        path = self.keys / SECRET_KEY_FILE
        try:
            if not path.exists():
                self.create()
                write_private(path, secrets.token_urlsafe(48).encode(), replace=False)
            return path.read_text()
        except OSError as error:
            raise RegistryError(
                f"cannot use {path}: {error.strerror}. "
                "A process that may not enter that folder needs REGISTRY_SECRET_KEY."
            ) from error


def make_enterable_folder(folder: Path) -> None:
    """Whatever the umask: under root, the database's own user must pass through."""
    if not folder.is_dir():
        make_enterable_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o711)
