"""What an owner seals, cuts or declines is not published by a later or an earlier push."""

import pytest

from dreams.models import Dream
from tests.client.importers.support import write
from tests.client.importers.test_daydreamd import BLOCK, HEADER, RUN

KILNS = "Retire a cache slowly, as a kiln is cooled."
BUSES = "Bus bunching and clumped code reviews have one cause."
SECOND = BLOCK.replace("1. Tides", "2. Moons").replace("dream-0001", "dream-0002")


def connections():
    return list(Dream.objects.order_by("pk").values_list("connection", flat=True))


def push_in_an_outage(dream, registry, path):
    registry.override = lambda _: (503, "Down")
    assert dream("push", path, "--yes").code == 1
    registry.override = None


@pytest.fixture(params=["queued", "parked"])
def waiting(request, dream, registry):
    if request.param == "queued":
        dream("status")
    path = dream.file(KILNS, counts={"pairs_sampled": 60})
    push_in_an_outage(dream, registry, path)
    return path


@pytest.fixture
def daemon_home(dream):
    write(dream.folder / "daydreamd" / "runs" / RUN / "morning.md", HEADER + BLOCK + SECOND)
    return dream.folder / "daydreamd"


def test_a_waiting_dream_is_sealed_only_once_it_is_dropped(waiting, dream, registry):
    for options in ([], ["--yes"], ["--dry-run"]):
        done = dream("push", waiting, "--seal", *options, typed="none\n")
        assert done.code == 1 and "--drop-pending" in done.err
        assert "in the open before" not in done.err
    assert not registry.posts
    done = dream("push", waiting, "--seal", "--drop-pending", "--yes")
    assert done.code == 0 and "may be registered already" in done.err
    assert Dream.objects.get().is_sealed and "a kiln" not in registry.all_sent
    assert registry.runs[0]["counts"] == {"pairs_sampled": 60}


def test_a_waiting_dream_is_shown_and_needs_a_yes(waiting, dream, registry):
    assert KILNS in dream("push", waiting, "--dry-run").out
    assert KILNS not in dream("push", dream.file(BUSES), "--dry-run", "--drop-pending").out
    for typed in ("y\nq\n", "y\n", "y\nn\n", "none\n"):
        done = dream("push", dream.file(BUSES), typed=typed)
        assert done.code == 1 and f"connection: {KILNS}" in done.out
    assert not registry.posts
    assert dream("push", dream.file(BUSES), typed="all\n").code == 0
    assert connections() == [KILNS, BUSES]


def test_a_seal_under_another_account_stops_a_waiting_dream(
    waiting, dream, registry, owner, outsider
):
    dream.set(DREAM_TOKEN=outsider.token)
    dream.push(waiting, "--seal")
    dream.set(DREAM_TOKEN=owner.token)
    dream("push", dream.file(BUSES), "--yes")
    assert "a kiln" not in registry.all_sent


@pytest.mark.parametrize(
    ("typed", "declined"), [("n\ny\n", [KILNS]), ("n\nq\n", [KILNS]), ("none\n", [KILNS, BUSES])]
)
def test_a_no_binds_cron_but_not_the_owner(typed, declined, dream, registry):
    path = dream.file(KILNS, BUSES)
    dream("push", path, typed=typed)
    assert "declined before" in dream("push", path, "--yes", "--dry-run").err
    assert dream("push", path, "--yes", "--json").json["declined_before"] == len(declined)
    assert set(connections()) == {KILNS, BUSES} - set(declined)
    assert "You declined" in dream("push", path, typed="all\n").out
    assert set(connections()) == {KILNS, BUSES}


@pytest.mark.parametrize("typed", ["y\n", "q\n"])
@pytest.mark.parametrize(
    "lost", ["", f"<!-- dream: {RUN}/dream-0001 | critic: keep | reason: ok -->"]
)
def test_cron_sends_nothing_that_was_cut_or_reworded(typed, lost, daemon_home, dream, registry):
    edited = BLOCK.replace("Tides", "Waves").replace(lost, "")
    dream("push", write(dream.folder / "morning.md", HEADER + edited), typed=typed)
    assert "skipped, as you declined or cut" in dream("push", daemon_home, "--yes").out
    assert connections() == (["Waves explain queues."] if typed == "y\n" else [])


def test_a_reworded_dream_stands_for_its_original(daemon_home, dream, registry):
    dream.push(
        write(dream.folder / "morning.md", HEADER + BLOCK.replace("Tides", "Waves") + SECOND)
    )
    assert dream("push", daemon_home, "--dry-run", "--json").json == {"runs": []}
    assert RUN not in registry.all_sent


def test_a_cut_dream_that_still_waits_is_not_sent(daemon_home, dream, registry):
    push_in_an_outage(dream, registry, daemon_home)
    working = write(dream.folder / "morning.md", HEADER + BLOCK)
    assert dream("push", working, "--yes").code == 1
    dream.push(working, "--drop-pending")
    dream.push(daemon_home)
    assert connections() == ["Tides explain queues."]
