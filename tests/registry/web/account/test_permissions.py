"""Each form that writes, sent by those who may not."""

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts.users import set_suspended
from dream_client.record import make_body, sha256
from matching.review.answering import case_of
from matching.review.invitations import invitation_url
from tests.accounts.support import browser_of, is_signed_in
from tests.registry.web.review.support import SOURCE, YES, make_pair, reviewer_named

OWNERS_ALONE = ["rate", "withdraw", "reveal", "correct", "review"]
ANY_USERS = ["handle", "names", "token", "submit", "report", "source"]


@pytest.fixture
def send(owner):
    reviewer_named("owner")
    pair = make_pair(owner)
    page = pair.dream.get_absolute_url()
    body = make_body({"connection": "Kept back."})
    seal = {"body_sha256": sha256(body).hex(), "repeat_key": "0" * 64}
    sealed = owner.post("dreams", {"sealed": seal}).json()["id"]
    dream = {"connection": "A new idea.", "step": "register"}
    review = {"pair": pair.key, "state": case_of(pair).state, **YES}

    def send(client, name):
        file = SimpleUploadedFile("body.json", body)
        path, form = {
            "rate": (f"{page}manage/", {"action": "rate", "useful": "yes"}),
            "withdraw": (f"{page}manage/", {"action": "withdraw", "reason": "Wrong."}),
            "reveal": (f"/dreams/{sealed}/manage/", {"action": "reveal", "body": file}),
            "correct": (f"/account/submit/?corrects={pair.dream.public_id}", dream),
            "review": ("/review/", review),
            "invited": (invitation_url(pair), review),
            "handle": ("/account/", {"action": "handle", "handle": "another"}),
            "names": ("/account/", {"action": "names", "names": "A. Author"}),
            "token": ("/account/", {"action": "token"}),
            "submit": ("/account/submit/", dream),
            "report": (f"{page}dispute/", {"action": "paper", "paper": "2701.9999", "reason": "R"}),
            "source": (f"{page}dispute/", SOURCE),
        }[name]
        before = everything()
        return client.post(path, form).status_code, everything() != before

    return send


def everything():
    bookkeeping = ("Session", "Allowance")
    models = [model for model in apps.get_models() if model.__name__ not in bookkeeping]
    return [list(model.objects.order_by("pk").values()) for model in models]


@pytest.mark.parametrize("name", [*OWNERS_ALONE, *ANY_USERS, "invited"])
def test_only_those_who_may_can_write(send, name, owner, outsider):
    mine = browser_of(owner.user)
    if name != "invited":
        assert send(Client(), name) == (403 if name == "review" else 302, False)
    if name in OWNERS_ALONE:
        assert send(browser_of(outsider.user), name) == (404 if name == "correct" else 403, False)
    forged = Client(enforce_csrf_checks=True)
    forged.cookies = mine.cookies
    assert send(forged, name) == (403, False)
    set_suspended(owner.user, True)
    assert send(mine, name) == (403, False)
    set_suspended(owner.user, False)
    assert send(mine, name) in ((200, True), (302, True))


def test_the_suspended_can_sign_in_read_revoke_export_and_leave(owner):
    id = owner.dream()["id"]
    set_suspended(owner.user, True)
    mine = browser_of(owner.user)
    for path in ("/account/", "/account/submit/", f"/dreams/{id}/manage/", "/review/"):
        assert "account is suspended" in mine.get(path).text
    assert mine.post(f"/account/tokens/{owner.user.tokens.first().pk}/revoke/").status_code == 302
    assert id.encode() in b"".join(mine.get("/account/export.json").streaming_content)
    assert mine.post("/account/delete/", {"confirmation": "owner"}).status_code == 302
    assert not is_signed_in(mine)


def test_nobody_revokes_anothers_token_or_sees_their_pages(owner, outsider):
    theirs, token = browser_of(outsider.user), owner.user.tokens.get()
    for number in (token.pk, 10**30):
        assert theirs.post(f"/account/tokens/{number}/revoke/").status_code == 404
    assert theirs.get(f"/dreams/{owner.dream()['id']}/manage/").status_code == 403
    for path in ("/account/", "/account/export.json", "/account/delete/"):
        assert Client().get(path).url == f"/sign-in/?next={path}"
