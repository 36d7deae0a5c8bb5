import json
import re

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.test import Client

from accounts.models import User
from accounts.tokens import find_token
from dream_client.receipt import Receipt
from dreams.models import Dream
from matching.jobs import match
from matching.models import Pair
from registry.web.account import overview
from tests.accounts.support import HOSTILE, browser_of, is_signed_in, mailed_link, stays_text
from tests.registry.web.review.support import YES, answer, make_pair, reviewer_named
from timestamps.publishing import checkpoint


@pytest.fixture
def mine(owner):
    return browser_of(owner.user)


def exported(client):
    response = client.get("/account/export.json")
    assert response.streaming and "attachment" in response["Content-Disposition"]
    return json.loads(b"".join(response.streaming_content))


def test_a_handle_must_be_plain_and_free(mine, owner, outsider):
    for handle, status in [("Outsider", 409), ("a b", 422), ("a\0", 422), ("a" * 41, 422)]:
        reply = mine.post("/account/", {"action": "handle", "handle": handle})
        assert reply.status_code == status and "errorlist" in reply.text
    mine.post("/account/", {"action": "handle", "handle": "Night-Owl"})
    assert owner.dream()["id"] in mine.get("/dreams/?registrant=night-owl").text


def test_a_token_is_shown_once_and_kept_nowhere(mine, owner):
    made = mine.post("/account/", {"action": "token", "label": HOSTILE, "machine": "on"})
    owner.token = re.search("dream_[0-9a-f]{48}", made.text)[0]
    assert "no-store" in made["Cache-Control"] and "messages" not in made.cookies
    assert owner.token not in str([row.get_decoded() for row in Session.objects.all()])
    listed = mine.get("/account/")
    assert owner.token not in listed.text and stays_text(listed)
    assert owner.dream()
    mine.post(f"/account/tokens/{find_token(owner.token).pk}/revoke/")
    assert owner.post("dreams", {"connection": "Another."}).status_code == 401


def test_a_reviewer_can_make_a_machines_token(db):
    made = browser_of(reviewer_named("judge")).post("/account/", {"action": "token", "machine": 1})
    assert find_token(re.search("dream_[0-9a-f]{48}", made.text)[0]).is_machine


def test_tokens_are_limited(mine, monkeypatch):
    monkeypatch.setattr(overview, "MOST_TOKENS", 3)
    assert [mine.post("/account/", {"action": "token"}).status_code for _ in "12"] == [200, 409]


@pytest.mark.parametrize(
    ("action", "field", "text"),
    [
        ("token", "label", "a\0"),
        ("token", "label", "a" * 81),
        ("names", "names", "a\0"),
        ("names", "names", "a\x07"),
        ("names", "names", "a" * 101),
        ("names", "names", "\n".join("abcdefghijk")),
    ],
)
def test_bad_text_gets_a_message(mine, action, field, text):
    reply = mine.post("/account/", {"action": action, field: text})
    assert reply.status_code == 422 and "errorlist" in reply.text


def test_a_declared_name_turns_a_hit_into_own_work(mine, owner, outsider):
    pair = make_pair(owner, authors="A. Author, B. Writer")
    answer(browser_of(reviewer_named("reviewer")), **YES)
    unjudged = make_pair(owner, connection="Another idea.")
    Pair.objects.update(settle_at=None)
    names = {"action": "names", "names": "B.  Writer\r\n\r\nB. Writer"}
    browser_of(outsider.user).post("/account/", names)
    assert not Pair.objects.filter(settle_at__isnull=False).exists()
    mine.post("/account/", names)
    assert User.objects.get(handle="owner").author_names == ["B. Writer"]
    assert list(Pair.objects.filter(settle_at=None)) == [unjudged]
    match()
    verdicts = owner.get(f"dreams/{pair.dream.public_id}").json()["verdicts"]
    assert verdicts[0]["outcome"] == "own_work"


def test_the_export_holds_all_own_data_and_nobody_elses(mine, owner, outsider):
    run = owner.post("runs", {"dreams": [{"connection": "Naïve \u2028 “idea”."}]}).json()
    id = run["dreams"][0]["id"]
    owner.post(f"dreams/{id}/rating", {"useful": False, "reason": "Vague."})
    theirs = make_pair(outsider)
    outsider.post(f"dreams/{id}/disputes", {"paper": "2701.99999", "reason": "Theirs."})
    owner.post(f"dreams/{theirs.dream.public_id}/disputes", {"paper": "2701.9999", "reason": "Me."})
    reviewer_named("owner")
    answer(mine, **YES, reason="Plain.")
    checkpoint()
    late = owner.dream("Not in a checkpoint yet.")["id"]

    data = exported(mine)
    assert data["account"]["handle"] == "owner"
    assert [dream["id"] for dream in data["dreams"]] == [id, late]
    first = data["dreams"][0]
    assert first["body"].encode() == mine.get(f"/dreams/{id}.json").content
    assert first["receipt"] == mine.get(f"/dreams/{id}.receipt.json").json()
    assert Receipt.parse(json.dumps(first["receipt"]).encode()).id == id
    assert data["dreams"][1]["receipt"] is None
    assert [(one["id"], one["dream_ids"]) for one in data["runs"]] == [(run["id"], [id])]
    for section, reason in [("ratings", "Vague."), ("reviews", "Plain."), ("disputes", "Me.")]:
        assert [row["reason"] for row in data[section]] == [reason]
    assert len(data["tokens"]) == 2
    assert owner.token not in str(data) and find_token(owner.token).sha256 not in str(data)


def test_deletion_leaves_only_the_opaque_id(mine, owner):
    User.objects.filter(pk=owner.user.pk).update(email="canary@example.org")
    mine.post("/account/", {"action": "handle", "handle": "canary"})
    mine.post("/account/", {"action": "names", "names": "C. Canary"})
    mine.post("/account/", {"action": "token", "label": "Canary's laptop"})
    night = {"dreams": [{"connection": "An idea."}]}
    id = owner.post("runs", night, **{"Idempotency-Key": "canary-1"}).json()["dreams"][0]["id"]
    owner.post(f"dreams/{id}/rating", {"useful": False, "reason": "Says Canary."})
    owner.post(f"dreams/{id}/disputes", {"paper": "2701.99999", "reason": "I am Canary."})
    elsewhere = Client()
    elsewhere.post(mailed_link("canary@example.org"))
    unused_link = mailed_link("canary@example.org")
    Client().post("/sign-in/", {"email": "canary@example.org"})

    assert mine.post("/account/delete/", {"confirmation": "yes"}).status_code == 422
    assert is_signed_in(mine) and is_signed_in(elsewhere)
    assert mine.post("/account/delete/", {"confirmation": "canary"}).url == "/"

    assert not is_signed_in(mine) and not is_signed_in(elsewhere)
    assert Client().post(unused_link).status_code == 410 and find_token(owner.token) is None
    for model in apps.get_models():
        assert "canary" not in str(list(model.objects.values())).lower(), model
    assert owner.user.registrant_id in Client().get(Dream.objects.get().get_absolute_url()).text
