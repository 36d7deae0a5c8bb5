"""Concurrent writers, and processes that die between any two durable steps."""

import itertools
import multiprocessing
import os
import signal
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.test import Client

from dream_client.notes import TreeHead
from tests.client.proofs.support import git
from tests.conftest import Caller
from tests.timestamps.support import audited, branches, every_object, new_mirror
from timestamps import mirror
from timestamps.models import Entry
from timestamps.publishing import checkpoint
from timestamps.repository import Repository

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
DURABLE_STEPS = [
    (BaseDatabaseWrapper, "commit"),
    (Repository, "git"),
    (Repository, "remove"),
    (Repository, "seal"),
    (Path, "rename"),
    (mirror, "_push"),
]
READING = ("rev-parse", "rev-list", "cat-file")


def killed_before_step(number, work):
    """Do the work in a child that gets SIGKILL there. False if there are not that many steps."""

    def child():
        steps = itertools.count()

        def fatal(step):
            def wrapped(*arguments, **options):
                reads = len(arguments) > 1 and arguments[1] in READING
                if not reads and next(steps) == number:
                    os.kill(os.getpid(), signal.SIGKILL)
                return step(*arguments, **options)

            return wrapped

        for owner, name in DURABLE_STEPS:
            setattr(owner, name, fatal(getattr(owner, name)))
        work()

    connection.close()
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


class Witness:
    """Remembers whatever anyone outside could have seen."""

    def __init__(self, *repositories):
        self.repositories = [Repository(Path(folder)) for folder in repositories]
        self.notes, self.commits = defaultdict(set), set()

    def look(self):
        served = Client().get("/log/checkpoint").text
        for note in filter(None, [served, *(one.read("checkpoint") for one in self.repositories)]):
            self.notes[TreeHead.parse(note).size].add(note)
        self.commits |= {one.head("main") for one in self.repositories} - {None}

    def assert_one_history(self):
        self.look()
        assert {len(notes) for notes in self.notes.values()} == {1}
        for repository in self.repositories:
            assert self.commits <= set(git(repository.path, "rev-list", "main").decode().split())
            audited(repository.path)


def assert_logged_once(ids):
    entries = list(Entry.objects.order_by("seq"))
    assert [entry.seq for entry in entries] == list(range(audited().head.size))
    assert Counter(entry.public_id for entry in entries if entry.kind == "dream") == Counter(ids)


@pytest.fixture
def witness(settings, tmp_path):
    settings.LOG_MIRROR_URL = new_mirror(tmp_path / "mirror")
    return Witness(settings.LOG_REPOSITORY, settings.LOG_MIRROR_URL)


def test_eight_writers_and_two_signers(witness):
    writers = [Caller(Client(), f"writer{number}") for number in range(8)]
    start, finished = threading.Barrier(10), threading.Event()

    def write(caller):
        start.wait()
        ids = []
        for number in range(6):
            ids.append(caller.dream(f"Idea {number}")["id"])
            refused = {
                "dreams": [{"connection": "x"}, {"connection": "y", "corrects": "drm" + "a" * 13}]
            }
            assert caller.post("runs", refused).status_code == 422
        return ids

    def sign():
        start.wait()
        while not finished.wait(0.02):
            checkpoint()
            witness.look()

    def on_own_connection(work, *arguments):
        try:
            return work(*arguments)
        finally:
            connection.close()

    with ThreadPoolExecutor(10) as pool:
        signers = [pool.submit(on_own_connection, sign) for _ in range(2)]
        try:
            written = list(pool.map(on_own_connection, [write] * 8, writers))
        finally:
            finished.set()
        for signer in signers:
            signer.result()
    call_command("checkpoint")
    assert_logged_once(itertools.chain(*written))
    assert Entry.objects.count() == 48
    witness.assert_one_history()


def test_a_kill_anywhere_in_a_batch(owner, witness):
    ids = [owner.dream()["id"]]
    call_command("checkpoint")
    for step in itertools.count():
        ids.append(owner.dream(f"Before kill {step}")["id"])
        killed = killed_before_step(step, lambda: call_command("checkpoint"))
        witness.look()
        audited()
        if step % 2:
            ids.append(owner.dream(f"After kill {step}")["id"])
        call_command("checkpoint")
        witness.look()
        assert_logged_once(ids)
        if not killed:
            break
    assert step >= 6
    witness.assert_one_history()


def test_a_kill_before_a_dream_is_acknowledged_leaves_no_gap(owner):
    first = owner.dream()
    assert killed_before_step(0, lambda: owner.dream("Never acknowledged"))
    again = owner.dream("Never acknowledged")
    checkpoint()
    assert_logged_once([first["id"], again["id"]])


def test_a_kill_anywhere_in_a_redaction(settings, owner, witness):
    ids = [owner.dream()["id"]]
    for step in itertools.count():
        ids.append(owner.dream(f"Private matter {step}")["id"])
        call_command("checkpoint")

        def redact():
            call_command("redact", ids[-1], reason="privacy")

        killed = killed_before_step(step, redact)
        witness.look()
        if step == 0:
            redact()
        # What the schedule does by itself.
        checkpoint()
        mirror.push_mirror()
        assert b"Private" not in every_object(settings.LOG_REPOSITORY)
        assert [path.name for path in settings.LOG_REPOSITORY.parent.glob("log.[gno]*")] == [
            "log.git"
        ]
        assert branches(settings.LOG_MIRROR_URL) == branches()
        if not killed:
            break
    assert step >= 12
    assert_logged_once(ids)
    witness.assert_one_history()
