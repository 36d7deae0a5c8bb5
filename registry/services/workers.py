"""How Celery's worker and schedule are started, by `serve` and by their own commands."""

from collections.abc import Sequence

from kombu.exceptions import KombuError

from common.errors import RegistryError
from registry.schedule import JOBS, Queue, app
from timestamps import keys

SCHEDULE_ARGUMENTS = ["--quiet", "beat"]
# These turn away the task of a job that the worker is running already.
_SPARE_THREADS = 2


def worker_arguments(queues: Sequence[Queue]) -> list[str]:
    threads = sum(job.queue in queues for job in JOBS.values()) + _SPARE_THREADS
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    pool = ["--pool", "threads", "--concurrency", str(threads)]
    return ["--quiet", "worker", "--queues", ",".join(queues), *pool, *alone]


def holds_key() -> bool:
    """In a new registry this makes the key, so only a home that means to sign may ask."""
    try:
        keys.signer(keys.identity().verifier)
    except keys.KeyMissing:
        return False
    return True


def check_broker() -> None:
    try:
        with app.connection_for_write(connect_timeout=10) as broker:
            broker.ensure_connection(max_retries=2, interval_start=1, interval_step=1)
    except (KombuError, KeyError, ValueError) as error:
        raise RegistryError(f"CELERY_BROKER_URL cannot be reached: {error}") from None
