from datetime import timedelta

import pytest
from django.utils import timezone
from django.utils.module_loading import import_string

from common.errors import RegistryError
from common.locks import Busy
from registry.models import Turn
from registry.schedule import JOBS, app, run_job
from registry.turns import take_turn
from timestamps.models import Identity

HOUR = timedelta(hours=1)


def raising(error):
    def work():
        raise error

    return work


def test_every_job_exists_and_is_offered_at_the_start_on_its_queue():
    for name, job in JOBS.items():
        assert callable(import_string(job.function))
        entry = app.conf.beat_schedule[name]
        assert entry["schedule"] <= 60 and entry["options"]["queue"] == job.queue
        assert entry["last_run_at"] < timezone.now() - HOUR
        assert job.queue == "log" or not job.function.startswith("timestamps.")


def test_a_long_interval_is_kept_in_the_database(db):
    assert [take_turn("job", HOUR, list) for _ in range(2)] == [True, False]
    Turn.objects.update(due_at=timezone.now())
    assert take_turn("job", HOUR, list)
    Turn.objects.update(due_at=timezone.now() + 1000 * HOUR)
    assert take_turn("job", HOUR, list)


@pytest.mark.parametrize("error", [KeyboardInterrupt, Busy])
def test_a_turn_that_was_killed_or_kept_out_stays_due(db, error):
    with pytest.raises(error):
        take_turn("job", HOUR, raising(error))
    assert take_turn("job", HOUR, list)


def test_a_turn_that_failed_comes_again_soon_but_not_at_once(db):
    with pytest.raises(RegistryError):
        take_turn("job", 24 * HOUR, raising(RegistryError))
    assert not take_turn("job", 24 * HOUR, list)
    assert Turn.objects.get().due_at < timezone.now() + HOUR


def test_only_the_logs_queue_can_begin_a_log_and_so_get_its_key(db):
    for name, job in JOBS.items():
        if job.queue != "log":
            run_job(name)
            assert not Identity.objects.exists(), name
