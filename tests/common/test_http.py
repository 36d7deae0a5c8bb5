import itertools

import pytest

from common.heartbeats import heartbeat, record_failure
from common.http import Offline, Unreachable, fetch, is_loopback
from common.models import Heartbeat
from tests.standins.server import StandIn


@pytest.fixture
def host():
    with StandIn() as server:
        yield server


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://127.0.0.1:80/x", True),
        ("http://[::1]/", True),
        ("http://localhost", True),
        ("http://127.0.0.1.invalid/", False),
        ("http://localhost@calendar.invalid/", False),
        ("http://[broken", False),
    ],
)
def test_loopback_is_told_by_the_host(url, expected):
    assert is_loopback(url) is expected


def test_offline_calls_nothing_that_is_not_loopback(host, monkeypatch):
    monkeypatch.setattr("common.http.is_loopback", lambda url: False)
    with pytest.raises(Offline):
        fetch(host.url, seconds=1, max_bytes=10)
    assert host.requests == []


def test_a_redirect_is_not_followed(host):
    host.override = lambda request: (302, "", {"Location": f"{host.url}/elsewhere"})
    assert fetch(host.url, seconds=5, max_bytes=10).status == 302
    assert len(host.requests) == 1


def test_an_endless_reply_is_cut(host):
    host.override = lambda request: (200, itertools.repeat(b"x" * 1000))
    with pytest.raises(Unreachable, match="more than 5,000 bytes"):
        fetch(host.url, seconds=30, max_bytes=5000)


def test_a_trickle_runs_out_of_time(host):
    def trickle():
        while not host.closing.wait(0.05):
            yield b"x"

    host.override = lambda request: (200, trickle())
    with pytest.raises(Unreachable, match=r"within 0\.3 seconds"):
        fetch(host.url, seconds=0.3, max_bytes=10**6)


def test_heartbeats_keep_secrets_off_the_status_page(db):
    record_failure("mirror", "cannot push to https://me:hunter2@git.invalid/log")
    with pytest.raises(KeyError), heartbeat("job"):
        raise KeyError("hunter2")
    assert [beat.error for beat in Heartbeat.objects.order_by("name")] == [
        "KeyError; see the log",
        "cannot push to https://git.invalid/log",
    ]
