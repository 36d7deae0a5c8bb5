"""Push the log to the operator's mirror, a copy that outlives this machine."""

import logging
from pathlib import Path
from time import sleep

import git
from django.conf import settings

from common.errors import RegistryError
from common.heartbeats import heartbeat
from common.http import may_call
from common.locks import job_lock
from dream_client import layout
from dream_client.clone import GIT_ENVIRONMENT, open_log
from dream_client.errors import ClientError
from dream_client.record import sha256
from timestamps import keys
from timestamps.holds import BEHIND_MIRROR, is_behind
from timestamps.models import Commit, Identity
from timestamps.repository import Repository

logger = logging.getLogger(__name__)
RETRY_SECONDS = (1.0, 4.0)
_PUSH_SECONDS = 600
_ASK_SECONDS = 20


def mirror_url() -> str | None:
    """None where there is no mirror, or REGISTRY_OFFLINE rules it out."""
    url: str = settings.LOG_MIRROR_URL
    if url and ":" not in url:
        return str(Path(url).resolve())
    return url if url and (url.startswith("file://") or may_call(url)) else None


def hold_if_behind_mirror() -> None:
    """For a start: a snapshot of the whole machine brings back an old log.git with the database.

    A mirror that is down does not stop the registry.
    """
    if not (url := mirror_url()):
        return
    try:
        branch = f"refs/heads/{layout.MAIN_BRANCH}"
        listed = git.Git().ls_remote(
            "--", url, branch, env=GIT_ENVIRONMENT, kill_after_timeout=_ASK_SECONDS
        )
        tip = str(listed).partition("\t")[0]
        if tip and not Commit.objects.filter(sha=tip).exists():
            with open_log(url) as clone:
                if is_behind(Repository(clone.folder)):
                    Identity.objects.filter(hold="").update(hold=BEHIND_MIRROR)
    except (git.CommandError, ClientError):
        logger.warning("The mirror could not be asked whether it is ahead of this registry.")


def push_mirror(*, wait: bool = True, again: bool = False) -> bool:
    """Returns whether anything was pushed. `again` pushes even what the mirror should have."""
    repository = Repository(settings.LOG_REPOSITORY)
    url = mirror_url()
    if not url or keys.identity().hold or not (main := repository.head(layout.MAIN_BRANCH)):
        return False
    with job_lock("mirror", wait=wait):
        state = sha256(f"{url} {main} {repository.head(layout.BODIES_BRANCH)}".encode())
        pushed = repository.path.with_suffix(".mirrored")
        if not again and pushed.exists() and pushed.read_bytes() == state:
            return False
        with heartbeat("mirror"):
            _push(repository, url)
        pushed.write_bytes(state)
    return True


def _push(repository: Repository, url: str) -> None:
    # Only the bodies are forced: a mirror that refuses main knows of a history that we lack.
    branches = [layout.MAIN_BRANCH, f"+{layout.BODIES_BRANCH}"]
    for pause in (*RETRY_SECONDS, None):
        try:
            git.Git(repository.path).push(
                "--atomic",
                "--",
                url,
                *branches,
                env={**GIT_ENVIRONMENT, "GIT_DIR": str(repository.path)},
                kill_after_timeout=_PUSH_SECONDS,
            )
            return
        except git.CommandError as error:
            if pause is None:
                cause = " ".join(str(error.stderr).replace(url, "LOG_MIRROR_URL").split())
                raise RegistryError(f"the mirror was not updated ({cause})") from None
            sleep(pause)
