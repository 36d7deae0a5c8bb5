"""The Celery app. Every task finds its own work, so none takes arguments or returns a result."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass

from celery import Celery
from django.conf import settings
from django.utils.module_loading import import_string

from common.errors import RegistryError
from common.locks import Busy

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "registry.settings")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    function: str
    seconds: int
    options: dict[str, bool]


JOBS = {
    "checkpoint": Job("timestamps.publishing.checkpoint", 5, {"wait": False}),
    "check_git": Job("timestamps.publishing.checkpoint", 6 * 3600, {"fsck": True}),
    "mirror": Job("timestamps.mirror.push_mirror", 60, {"wait": False}),
    "anchor": Job("timestamps.anchoring.anchor", 30, {"wait": False, "only_due": True}),
    "harvest": Job("papers.harvest.harvest_if_due", 30, {}),
    "backfill": Job("papers.harvest.backfill_step", 60, {}),
    "match": Job("matching.jobs.match", 15, {"scheduled": True}),
    "mail": Job("accounts.outbox.send_due", 2, {}),
    "tidy_addresses": Job("accounts.signin.forget_unclaimed", 3600, {}),
    "tidy_sessions": Job("accounts.sessions.forget_expired", 3600, {}),
    "tidy_limits": Job("accounts.limits.forget_past_windows", 3600, {}),
}
_failing: set[str] = set()


def run_job(name: str) -> None:
    # Imported late: the schedule itself then needs neither the models nor the matcher.
    function: Callable[..., object] = import_string(JOBS[name].function)
    try:
        function(**JOBS[name].options)
    except Busy:
        return
    except RegistryError as error:
        # An outage is reported when it begins; /status/ shows it for as long as it lasts.
        if name not in _failing:
            logger.warning("%s: %s", name, error)
        _failing.add(name)
    else:
        _failing.discard(name)


def _interval(job: Job) -> int:
    chosen: int = settings.REGISTRY_SCHEDULE_SECONDS
    return chosen if chosen and job.seconds <= 60 else job.seconds


app = Celery("registry")
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    worker_hijack_root_logger=False,
    worker_enable_remote_control=False,
    # No file of last runs: after a restart each job simply waits for its next turn.
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        name: {"task": name, "schedule": _interval(job), "options": {"expires": 3 * _interval(job)}}
        for name, job in JOBS.items()
    },
)


def _register(name: str) -> None:
    def task() -> None:
        run_job(name)

    app.task(name=name)(task)


for _name in JOBS:
    _register(_name)
