"""The Celery app. Every task finds its own work, so none takes arguments or returns a result."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal, get_args

from celery import Celery
from celery.signals import setup_logging
from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.utils.module_loading import import_string

from common.errors import RegistryError
from common.locks import Busy

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "registry.settings")
logger = logging.getLogger(__name__)

# Only `log` needs the home that holds the signing key and the git repository.
Queue = Literal["log", "notices", "papers", "matching"]
QUEUES: tuple[Queue, ...] = get_args(Queue)
_HOUR = 3600
# A job with a longer interval is offered this often, and PostgreSQL says whether it is due.
_LONGEST_TIMER = 60


@dataclass(frozen=True)
class Job:
    function: str
    seconds: int
    queue: Queue
    options: Mapping[str, bool] = field(default_factory=dict)


JOBS = {
    "checkpoint": Job("timestamps.publishing.checkpoint", 5, "log", {"wait": False}),
    "check_git": Job("timestamps.publishing.checkpoint", 6 * _HOUR, "log", {"fsck": True}),
    "mirror": Job("timestamps.mirror.push_mirror", 10, "log", {"wait": False}),
    "anchor": Job("timestamps.anchoring.anchor", 30, "log", {"wait": False, "only_due": True}),
    "backup": Job("registry.operations.backups.schedule.back_up_if_due", 600, "log"),
    "mail": Job("accounts.outbox.send_due", 2, "notices"),
    "notify": Job("notifications.jobs.notify", 3, "notices", {"scheduled": True}),
    "tidy_addresses": Job("accounts.signin.forget_unclaimed", _HOUR, "notices"),
    "tidy_sessions": Job("accounts.sessions.forget_expired", _HOUR, "notices"),
    "tidy_limits": Job("accounts.limits.forget_past_windows", _HOUR, "notices"),
    "schedule": Job("scores.snapshots.note_schedule", 15, "notices"),
    "harvest": Job("papers.harvest.harvest_if_due", 30, "papers"),
    "backfill": Job("papers.harvest.backfill_step", 60, "papers"),
    "lookups": Job("matching.catalogue.lookups.answer_lookups", 5, "papers"),
    "downloads": Job("matching.catalogue.bulk.publish", 60, "papers"),
    "embed_dreams": Job("matching.jobs.embed_dreams", 5, "matching"),
    "embed_papers": Job("matching.jobs.embed_papers", 15, "matching"),
    "search": Job("matching.jobs.search", 5, "matching"),
    "assess": Job("matching.jobs.assess", 5, "matching"),
    "match": Job("matching.jobs.conclude", 15, "matching"),
    "figures": Job("scores.snapshots.refresh_if_due", 15, "matching"),
    "seasons": Job("scores.seasons.closing.close_due", 60, "matching"),
    "controls": Job("matching.controls.jobs.match_controls", 30, "matching", {"scheduled": True}),
}
_failing: set[str] = set()


def run_job(name: str) -> None:
    # Imported late: the schedule itself then needs neither the models nor the matcher.
    from registry.turns import take_turn

    job = JOBS[name]
    work: Callable[[], object] = partial(import_string(job.function), **job.options)
    try:
        if job.seconds > _LONGEST_TIMER:
            take_turn(name, timedelta(seconds=job.seconds), work)
        else:
            work()
    except Busy:
        return
    except (RegistryError, OperationalError, InterfaceError) as error:
        # An outage is reported when it begins; /status/ shows it for as long as it lasts.
        if name not in _failing:
            logger.warning("%s: %s", name, error)
        _failing.add(name)
    else:
        _failing.discard(name)


def _timer(job: Job) -> int:
    chosen: int = settings.REGISTRY_SCHEDULE_SECONDS
    return _LONGEST_TIMER if job.seconds > _LONGEST_TIMER else chosen or job.seconds


app = Celery("registry")
app.conf.update(
    broker_url=settings.BROKER_URL,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_channel_error_retry=True,
    # A broker whose machine vanished closes no socket.
    broker_transport_options={"socket_timeout": 30, "socket_connect_timeout": 10},
    task_ignore_result=True,
    task_routes={name: {"queue": job.queue} for name, job in JOBS.items()},
    result_expires=None,
    worker_enable_remote_control=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    beat_scheduler="registry.services.beat:Scheduler",
    beat_schedule={
        name: {
            "task": name,
            "schedule": _timer(job),
            "options": {"queue": job.queue},
            # So every job is offered as soon as the schedule starts.
            "last_run_at": datetime.fromtimestamp(0, UTC),
        }
        for name, job in JOBS.items()
    },
)


@setup_logging.connect  # type: ignore[untyped-decorator]
def _keep_django_logging(**_: object) -> None:
    """With a receiver here, Celery sets up no logging of its own."""


def _register(name: str) -> None:
    running = threading.Lock()

    def task() -> None:
        # A worker has a thread for each job. A slow job must not take those of the others.
        if running.acquire(blocking=False):
            try:
                run_job(name)
            finally:
                running.release()

    app.task(name=name)(task)


for _name in JOBS:
    _register(_name)
