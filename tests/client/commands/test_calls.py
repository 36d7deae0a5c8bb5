"""Where the client calls, and within what bounds."""

import itertools
import subprocess
import sys

import pytest

from dream_client import Client, ClientError
from dream_client.http import Http, Unreachable
from tests.standins.server import StandIn


@pytest.fixture
def host():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def distant(host, dream, monkeypatch):
    """A stand-in that the client takes for a registry off loopback."""
    for module in ("http", "account"):
        monkeypatch.setattr(f"dream_client.{module}.is_loopback", lambda url: False)
    host.override = lambda _: (401, "")
    dream.set(DREAM_REGISTRY_URL=host.url, DREAM_TOKEN="dream_any", no_proxy="*")
    return host


def test_a_redirect_is_not_followed(dream, host):
    with StandIn() as elsewhere:
        host.override = lambda _: (307, "", {"Location": elsewhere.url})
        dream.set(DREAM_REGISTRY_URL=host.url, DREAM_TOKEN="dream_any")
        done = dream("status")
    assert done.code == 1 and "not followed" in done.err
    assert elsewhere.requests == []


def test_an_endless_or_trickling_reply_is_given_up(host):
    def trickle():
        while not host.closing.wait(0.02):
            yield b"."

    http = Http(offline=True)
    for body, cause in ((itertools.repeat(b"x" * 4096), "more than"), (trickle(), "within")):
        host.override = lambda _, body=body: (200, body)
        with pytest.raises(Unreachable, match=cause):
            http.fetch(host.url, seconds=30 if cause == "more than" else 0.3, max_bytes=10_000)


def test_offline_nothing_off_loopback_is_called(dream, distant):
    assert "REGISTRY_OFFLINE" in dream("status").err
    assert dream("verify", "drm" + "a" * 13).code == 3
    assert dream("audit", distant.url).code == 3
    assert distant.requests == []


def test_plain_http_off_loopback_gets_a_warning(dream, distant):
    dream.set(REGISTRY_OFFLINE="0")
    assert "plain http" in dream("status").err


def test_the_environments_token_goes_to_no_other_registry(dream, host):
    with StandIn() as configured:
        dream.set(DREAM_REGISTRY_URL=configured.url, DREAM_TOKEN="dream_any")
        with pytest.raises(ClientError, match="DREAM_TOKEN"):
            Client(host.url).status()
    assert host.requests == []


def test_the_formats_import_without_the_command():
    code = "import sys, dream_client.record; sys.exit('httpx' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_package_runs_as_a_module():
    done = subprocess.run([sys.executable, "-m", "dream_client"], capture_output=True, text=True)
    assert done.returncode == 64 and "usage: dream" in done.stderr
