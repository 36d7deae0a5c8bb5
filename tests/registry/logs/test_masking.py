import json
import logging
import re

import pytest
from django.http import HttpResponse
from django.urls import URLResolver, get_resolver

from accounts.signin import link_for
from registry.logs.formats import JsonLines, TextLines
from registry.logs.masking import masked, passwords_in
from registry.web.account import signing_in

SECRET = "c0ffee" * 8


def routes(resolver=None, prefix="/"):
    for each in (resolver or get_resolver()).url_patterns:
        route = f"{prefix}{each.pattern}"
        yield from routes(each, route) if isinstance(each, URLResolver) else [route]


def test_every_secret_link_is_masked_wherever_it_is_quoted():
    links = [re.sub(r"<\w*:?token>", SECRET, route) for route in routes() if "token>" in route]
    assert len(links) >= 2
    for link in links:
        for text in (f"Error handling request {link}", f"?next={link.replace('/', '%2F')}"):
            assert SECRET not in masked(text)


@pytest.mark.parametrize(
    "text",
    [
        f"token dream_{SECRET} is unknown",
        f"{{'Authorization': 'Bearer {SECRET}'}}",
        f"whsec_{SECRET}==",
        f"redis://:{SECRET}@broker:6379/0",
        f"https://{SECRET}@git.invalid/log",
        f"submission://me@example.invalid:{SECRET}@mail.invalid",
        f"host=database password={SECRET} user=registry",
    ],
)
def test_secrets_are_known_by_their_shape(text):
    assert SECRET not in masked(text)


def test_what_an_operator_needs_stays():
    text = "dream_client could not reach https://calendar.invalid/digest for /dreams/drmabc/"
    assert masked(text, ["", "dream"]) == text


@pytest.mark.parametrize("formatter", [TextLines, JsonLines])
def test_a_password_of_the_settings_is_masked_in_tracebacks_and_fields(formatter):
    known = passwords_in("postgres://me:long%20password@host/name", "http://[broken")
    error = ValueError("long password")
    fields = {"msg": "with %s", "args": ("long%20password",), "more": {"of": "long password"}}
    record = logging.makeLogRecord(fields | {"exc_info": (ValueError, error, None)})
    line = formatter(known).format(record)
    assert "password" not in line and "ValueError: [hidden]" in line


def test_requests_are_logged_as_json_without_their_secrets(owner, client, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "registry.requests")
    client.raise_request_exception = False
    path = re.search("/sign-in/link/[^/]+/", link_for("someone@example.invalid", ""))[0]
    token = path.split("/")[3]
    owner.get(f"dreams?q={token}")
    for variant in (path, f"{path}more", path.replace("/link/", "/lnk/"), "/healthz"):
        client.get(variant)
    monkeypatch.setattr(signing_in, "render", lambda *_, **__: HttpResponse(1 / 0))
    client.get(path)
    lines = [JsonLines([]).format(record) for record in caplog.records]
    assert not any(token in line or owner.token in line for line in lines)
    logged = [json.loads(line) for line in lines]
    assert [(one["path"], one["status"]) for one in logged if "path" in one][1:] == [
        ("/sign-in/link/[hidden]/", 200),
        ("/sign-in/[hidden]", 404),
        ("/sign-in/[hidden]", 404),
        ("/sign-in/link/[hidden]/", 500),
    ]
    assert any("ZeroDivisionError" in one.get("traceback", "") for one in logged)
    assert all({"time", "level", "logger", "message"} <= set(one) for one in logged)
