"""`serve` and the embedded services, as real processes."""

import os
import re
import socket
from contextlib import suppress
from itertools import chain
from urllib.parse import quote

import psutil
import psycopg
import pytest
from django.db import connection

from tests.live import LiveRegistry, eventually


def each(processes, ask):
    """Answers of those that still run. Backends and git commands come and go at any moment."""
    answers = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                answers.append(ask(process))
    return answers


def names(processes):
    return set(each(processes, psutil.Process.name))


def kill_if_a_service(process):
    if process.name() in ("postgres", "valkey-server"):
        process.kill()


def started_by(registry):
    return psutil.Process(registry.process.pid).children(recursive=True)


def test_it_stops_all_that_it_started_and_a_second_start_has_the_data():
    with LiveRegistry() as registry:
        registry.environment["REGISTRY_HOME"] = str(registry.folder / ("a long name " * 9) / "h")
        registry.serve()
        assert "create_token" in registry.output and registry.url.startswith("http://127.0.0.1:")
        dream = registry.post("dreams", registry.token("me"), {"connection": "x"}).json()
        assert dream["url"].startswith(registry.url)
        eventually(lambda: registry.get(f"dreams/{dream['id']}")["timestamp"]["status"] == "logged")
        processes = started_by(registry)
        links = chain(*each(processes, lambda process: process.net_connections("tcp")))
        listening = {link.laddr.ip for link in links if link.status == psutil.CONN_LISTEN}
        assert listening == {"127.0.0.1"}
        second = registry.manage("serve", "--port", "0", check=False)
        assert second.returncode == 1 and "already running" in second.stderr
        registry.stop()
        assert (registry.process.returncode, names(processes)) == (0, set())
        assert "Traceback" not in registry.output
        assert registry.serve().get(f"dreams/{dream['id']}")["connection"] == "x"


@pytest.mark.slow
def test_it_takes_over_from_a_killed_run_and_restarts_what_dies():
    with LiveRegistry() as registry:
        token = registry.token("me")
        registry.serve()
        leftovers, port = started_by(registry), registry.url.rpartition(":")[2]
        registry.process.kill()
        registry.process.wait()
        registry.serve("--port", port)
        assert names(leftovers) <= {"postgres"}
        each([*leftovers, *started_by(registry)], kill_if_a_service)
        eventually(lambda: registry.http.get("/healthz").status_code == 200)
        eventually(lambda: registry.post("dreams", token, {"connection": "x"}).is_success)
        eventually(lambda: registry.get("dreams")["items"][0]["timestamp"]["status"] == "logged")


def test_a_port_in_use_is_named():
    with LiveRegistry() as registry, socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = registry.manage("serve", "--port", port, check=False)
        assert done.returncode == 1 and f"port {port} is in use" in done.stderr
        assert not (registry.home / "postgres" / "postmaster.pid").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root runs the database as another user")
def test_a_parent_that_the_database_cannot_enter_is_named():
    with LiveRegistry() as registry:
        registry.folder.chmod(0o700)
        done = registry.manage("create_token", "me", check=False)
        assert done.returncode == 1 and f"cannot enter {registry.folder}." in done.stderr


def test_without_a_network_the_download_is_named():
    with LiveRegistry() as registry, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        registry.environment |= dict.fromkeys(["HTTPS_PROXY", "https_proxy"], proxy)
        registry.environment |= {"REGISTRY_PROGRAMS": "", "NO_PROXY": "", "no_proxy": ""}
        done = registry.manage("checkpoint", check=False)
        assert done.returncode == 1 and "could not fetch PostgreSQL" in done.stderr
        assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "setting",
    ["BITCOIN_NETWORK=testnet", "REGISTRY_URL=dreams", "REGISTRY_OFFLINE=maybe", "DATABASE_URL=x"],
)
def test_a_bad_setting_is_named(setting):
    name, value = setting.split("=")
    with LiveRegistry(**{name: value}) as registry:
        done = registry.manage("checkpoint", check=False)
        assert done.returncode == 1 and done.stderr.startswith(f"Error: {name} must")


def test_the_demo_has_its_own_home_says_what_it_is_and_stamps_nothing(calendars):
    outside = {"OTS_CALENDARS": calendars[0].url, "DATABASE_URL": "postgres://x@127.0.0.1:1/real"}
    with LiveRegistry(**outside) as registry:
        registry.serve("--demo")
        dreams = registry.get("dreams")["items"]
        outcomes = {verdict["outcome"] for dream in dreams for verdict in dream["verdicts"]}
        assert outcomes >= {
            "independent_discovery",
            "adopted_from_registry",
            "already_known",
            "candidate",
        }
        assert {dream["timestamp"]["status"] for dream in dreams} == {"logged"}
        pages = ["/", "/dreams/", "/hits/", "/stats/", "/status/", "/verify/", "/llms.txt", "/x"]
        for path in [*pages, "/api/v1/docs", *(f"/dreams/{dream['id']}/" for dream in dreams)]:
            page = registry.http.get(path).text
            assert "These are examples" in page and "arxiv.org/abs" not in page
        assert all(
            "[Example]" in t
            for t in re.findall("<title>(.*?)<", registry.http.get("/feeds/hits.atom").text)
        )
        figures = registry.get("stats")
        registry.stop()
        assert registry.serve("--demo").get("stats") == figures
        assert calendars[0].requests == []
        assert not (registry.home / "postgres").exists()


@pytest.mark.slow
def test_an_outside_broker_that_is_down_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with LiveRegistry(CELERY_BROKER_URL=f"redis://127.0.0.1:{closed.getsockname()[1]}") as live:
            done = live.manage("serve", "--port", "0", check=False)
    assert done.returncode == 1 and "CELERY_BROKER_URL cannot be reached" in done.stderr


@pytest.mark.slow
def test_an_outside_database_whose_role_cannot_add_pgvector_is_explained(transactional_db):
    with connection.cursor() as cursor:
        cursor.execute("CREATE ROLE plain LOGIN")
        cursor.execute("CREATE DATABASE outside OWNER plain")
    url = f"postgres://plain@{quote(connection.settings_dict['HOST'], safe='')}/outside"
    with LiveRegistry(DATABASE_URL=url) as registry:
        done = registry.manage("create_token", "me", check=False)
        assert done.returncode == 1 and "have a superuser run CREATE EXTENSION" in done.stderr
        with psycopg.connect(url, user="registry") as superuser:
            superuser.execute("CREATE EXTENSION vector")
        assert registry.token("me").startswith("dream_")
