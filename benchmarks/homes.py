"""Registries to measure. Django takes one home a process, so work in one runs in a child."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from registry.home import Home, make_enterable_folder
from registry.services.postgres import Postgres

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
_OURS = ("REGISTRY_", "OTS_", "BITCOIN_", "ARXIV_", "JUDGE_", "DREAM_", "LOG_MIRROR", "EMAIL_")
_OUTSIDE = (*_OURS, "DATABASE_URL", "CELERY_", "EMBEDDING_MODEL", "MATCHER_", "WEBHOOKS_")


def isolate(folder: Path) -> None:
    """Let neither this process nor its children reach a real registry or an outside host."""
    programs = os.environ.get("REGISTRY_PROGRAMS") or str(folder / "programs")
    for name in [name for name in os.environ if name.startswith(_OUTSIDE)]:
        del os.environ[name]
    make_enterable_folder(folder)
    os.environ |= {
        "DJANGO_SETTINGS_MODULE": "registry.settings",
        "REGISTRY_HOME": str(folder / "unused"),
        "REGISTRY_PROGRAMS": programs,
        "REGISTRY_OFFLINE": "1",
        "BITCOIN_NETWORK": "regtest",
    }


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        # Under root, the database's own user must be able to enter.
        Path(folder).chmod(0o711)
        yield Path(folder)


@dataclass(frozen=True)
class BenchHome:
    """`dreams` is how many it was filled with; `data` is the folder of real test data."""

    root: Path
    dreams: int
    data: Path

    @property
    def environment(self) -> dict[str, str]:
        return {**os.environ, "REGISTRY_HOME": str(self.root), "PYTHONPATH": str(ROOT)}

    def database(self) -> AbstractContextManager[None]:
        """Keeps its PostgreSQL running."""
        return Postgres(Home(self.root)).in_use()

    def call(self, function: str, **arguments: Any) -> Any:
        """Run `module.function` with Django set up and migrated. JSON goes in and comes out."""
        with self.database(), tempfile.NamedTemporaryFile("r") as result:
            command = ["-m", "benchmarks.child", function, json.dumps(arguments), result.name]
            subprocess.run([sys.executable, *command], env=self.environment, check=True)
            return json.load(result)

    @contextmanager
    def copy(self) -> Iterator["BenchHome"]:
        """For work that changes the registry. The database must not be running."""
        folder = Path(tempfile.mkdtemp(dir=self.root.parent))
        try:
            # cp keeps the files' owner and times, which PostgreSQL and the git log both check.
            subprocess.run(["cp", "-a", f"{self.root}/.", folder], check=True)
            yield BenchHome(folder, self.dreams, self.data)
        finally:
            shutil.rmtree(folder)


def filled_home(folder: Path, dreams: int, data: Path) -> BenchHome:
    """One that an earlier run left in this folder is used again."""
    home = BenchHome(folder / str(dreams), dreams, data)
    done = home.root / "filled"
    if not done.exists():
        shutil.rmtree(home.root, ignore_errors=True)
        home.call("benchmarks.filling.fill", dreams=dreams, data=str(data), home=str(home.root))
        done.touch()
    return home
