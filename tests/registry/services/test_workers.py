"""Workers and the schedule as separate processes, on an outside database and broker."""

import subprocess
import sys
from contextlib import ExitStack
from datetime import timedelta
from urllib.parse import quote

import pytest
from celery import Celery
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from common.locks import job_lock
from matching.coverage import matched_spans
from matching.jobs import match
from matching.models import Pair
from matching.standing import standings
from papers.coverage import Span, record_span
from papers.models import Paper
from papers.records import PaperRecord
from papers.store import store_papers
from registry.services.beat import MOST_WAITING, Scheduler
from registry.services.programs import ensure_programs
from tests.live import ROOT, LiveRegistry, eventually
from tests.matching.examples import ANTS, BONE, GALAXIES, NEAR_ANTS, RESTATES_ANTS, RESTATES_BONE
from timestamps.keys import identity


class Broker:
    def __init__(self):
        self.socket = settings.HOME.root.parent / "outside.sock"
        self.url = f"redis+socket://{self.socket}"

    def start(self):
        server = ensure_programs(settings.HOME.programs) / "valkey-server"
        command = [server, "--port", "0", "--unixsocket", self.socket, "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self.socket.exists)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.socket.unlink()


@pytest.fixture
def broker():
    broker = Broker()
    broker.start()
    yield broker
    broker.kill()


@pytest.fixture
def machine(transactional_db, broker):
    """Makes a home of its own for each name, and starts a command there if one is given."""
    held = connection.settings_dict
    database = f"postgres://{held['USER']}@{quote(held['HOST'], safe='')}/{held['NAME']}"
    with ExitStack() as stack:

        def start(name, *command):
            outside = {"DATABASE_URL": database, "CELERY_BROKER_URL": broker.url}
            live = stack.enter_context(LiveRegistry(**outside, PGAPPNAME=name))
            if command:
                arguments = [sys.executable, ROOT / "manage.py", *command]
                process = stack.enter_context(subprocess.Popen(arguments, env=live.environment))
                stack.callback(process.kill)
            return live

        yield start


def column(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return {value for (value,) in cursor.fetchall()}


def findings():
    pairs = set(Pair.objects.values_list("dream", "paper", "grade", "score"))
    return pairs, {
        (one.pair.dream, one.pair.paper, one.outcome) for one in standings(Pair.objects.all())
    }


@pytest.fixture
def no_controls(transactional_db):
    """They would add pairs of their own."""
    with job_lock("controls"):
        yield


@pytest.mark.usefixtures("no_controls")
def test_two_workers_share_the_work_and_give_the_verdicts_of_one(machine, owner):
    now = timezone.now()
    for dream in (ANTS, BONE):
        owner.dream(**dream)
    dated = [(RESTATES_ANTS, 30), (RESTATES_BONE, -30), (GALAXIES, 9), *((t, 9) for t in NEAR_ANTS)]
    for number, (text, days) in enumerate(dated):
        store_papers([PaperRecord(f"2701.{number:05}", *text, now + timedelta(days=days))])
        # Gaps between change numbers, as revisions leave them, make several pieces of few papers.
        Paper.objects.filter(arxiv_id=f"2701.{number:05}").update(change=100 * (number + 1))
    record_span(Span(now - timedelta(days=30), now, "cs.LG", "import", complete=False))
    with transaction.atomic():
        match()
        of_one = findings()
        transaction.set_rollback(True)
    assert {"independent_discovery", "already_known"} <= {outcome for *_, outcome in of_one[1]}

    table, cursor = "matching_paperembedding", connection.cursor()
    cursor.execute(
        f"ALTER TABLE {table} ADD worker text DEFAULT current_setting('application_name')"
    )
    try:
        # The first worker can store nothing, and so cannot finish, until both hold a piece.
        with job_lock("pairs"):
            homes = [machine(name, "worker", "matching").home for name in ("east", "west")]
            machine("clock", "schedule")
            claims = """
                SELECT min(application_name) || ' ' || max(application_name)
                FROM pg_locks JOIN pg_stat_activity USING (pid)
                WHERE locktype = 'advisory' AND objsubid = 2 GROUP BY classid
            """
            eventually(lambda: "east west" in column(claims), 600)
        eventually(matched_spans, 600)
        assert column(f"SELECT worker FROM {table}") == {"east", "west"}
    finally:
        cursor.execute(f"ALTER TABLE {table} DROP worker")
    assert findings() == of_one
    assert not [path for home in homes for path in (*home.rglob("*.key"), *home.glob("log.git"))]


def test_a_home_without_the_key_cannot_take_the_logs_queue(machine):
    identity()
    done = machine("keyless").manage("worker", "log", check=False)
    assert done.returncode == 1 and "signing key is not in" in done.stderr


def test_tasks_do_not_pile_up_and_the_schedule_outlives_the_broker(broker):
    app = Celery(broker=broker.url, set_as_current=False, fixups=[])
    app.conf.beat_schedule = {"job": {"task": "job", "schedule": 1, "options": {"queue": "log"}}}
    scheduler = Scheduler(app)

    def waiting_after(turns):
        for _ in range(turns):
            scheduler.apply_entry(scheduler.schedule["job"], scheduler.producer)
        with app.connection_for_read() as link:
            return link.default_channel.client.llen("log")

    assert waiting_after(2 * MOST_WAITING) == MOST_WAITING
    broker.kill()
    scheduler.apply_entry(scheduler.schedule["job"], scheduler.producer)
    broker.start()
    assert waiting_after(3) == 3
