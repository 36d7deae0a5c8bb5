"""Compose's own command lines, on an outside database and broker, behind the real proxy."""

import json
import re
import shutil
import ssl
import subprocess

import httpx
import pytest

from accounts.signin import LINKS_FOR_A_CLIENT_AN_HOUR
from tests.deploy.files import COMMANDS
from tests.live import eventually

pytestmark = pytest.mark.skipif(not shutil.which("caddy"), reason="caddy is not on PATH")
RUNNING = [name for name in COMMANDS if name != "prepare"]


def visitor(stack, authority, address):
    trust = ssl.create_default_context(cafile=authority)
    transport = httpx.HTTPTransport(verify=trust, local_address=address)
    return httpx.Client(base_url=stack.url, transport=transport, timeout=600, trust_env=False)


def submit(browser, path, headers=None, **fields):
    browser.get(path)
    data = {"csrfmiddlewaretoken": browser.cookies["csrftoken"], **fields}
    headers = {"Referer": str(browser.base_url), **(headers or {})}
    return browser.post(path, data=data, headers=headers)


@pytest.mark.slow
def test_the_deployment_works_and_its_logs_hold_no_secret(stack, tmp_path):
    stack.make_database()
    stack.start_broker()
    stack.manage("prepare")
    stack.start(*RUNNING)
    authority = stack.start_proxy()
    ann, bob = (visitor(stack, authority, address) for address in ("127.0.0.2", "127.0.0.3"))
    eventually(lambda: ann.get("/healthz").is_success, 600)

    token = stack.manage("create_token", "ann")
    bearer = {"Authorization": f"Bearer {token}", "X-Forwarded-Proto": "http"}
    made = ann.post("/api/v1/dreams", json={"connection": "Moss is a ledger."}, headers=bearer)
    assert made.status_code == 201 and "max-age" in made.headers["Strict-Transport-Security"]
    clone = ["git", "clone", "--mirror", f"{stack.url}/log.git", tmp_path / "clone"]
    trust = {"PATH": stack.environment["PATH"], "GIT_SSL_CAINFO": str(authority)}
    eventually(lambda: "bodies" in ann.get("/log.git/info/refs?service=git-upload-pack").text)
    subprocess.run(clone, env=trust, check=True, capture_output=True)
    eventually(lambda: ann.get("/status.json").json()["work"]["backup"]["last"])

    # Each header names another client, and all count against the real one.
    replies = [
        submit(ann, "/sign-in/", {"X-Forwarded-For": f"192.0.2.{n}"}, email=f"{n}@a.example")
        for n in range(2 * LINKS_FOR_A_CLIENT_AN_HOUR + 1)
    ]
    assert {reply.status_code for reply in replies} == {302, 429}
    assert submit(bob, "/sign-in/", email="bob@b.example").status_code == 302
    [letter] = eventually(lambda: [one for one in stack.inbox if one["To"] == "bob@b.example"])
    link = re.search(r"https://\S+", letter.get_payload(decode=True).decode())[0]
    assert "Secure" in submit(bob, link).headers["Set-Cookie"]

    stack.stop("database")
    assert ann.get("/healthz").status_code == 503
    assert bob.get(link).status_code >= 500
    eventually(lambda: [one for one in stack.inbox if one["Subject"].endswith("database")])
    stack.start_database()
    eventually(lambda: ann.get("/healthz/work").is_success)
    stack.stop("web")
    assert bob.get(link, headers=bearer).status_code == 502
    assert sum(one["Subject"].endswith("database") for one in stack.inbox) == 1

    secrets = (token, link.split("/")[-2], stack.password, bob.cookies["sessionid"])
    for name in (*RUNNING, "proxy"):
        assert not [secret for secret in secrets if secret in stack.log(name)], name
        assert [line for line in stack.log(name).splitlines() if line[:1] != "{"] == [], name
    requests = [one for one in map(json.loads, stack.log("web").splitlines()) if "client" in one]
    assert {one["scheme"] for one in requests} == {"https"}
    clients = {one["client"] for one in requests if not one["path"].startswith("/log.git")}
    assert clients == {"127.0.0.2", "127.0.0.3"}
