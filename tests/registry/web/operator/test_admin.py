from urllib.parse import urlsplit

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command
from django.test import Client

from accounts.models import Token, User
from accounts.signin import forget_unclaimed
from accounts.tokens import create_token
from dreams.models import Dream
from matching.models import Dispute
from notifications.models import Subscription
from registry.operations.operators import appoint
from registry.web.operator.site import site
from tests.browser import browsing, chromium_path
from tests.registry.operations.support import MARK, PRIVATE, whole_database
from tests.timestamps.support import audited, every_object
from timestamps.models import Entry, Identity
from timestamps.publishing import checkpoint

ADDRESS = "operator@example.invalid"


def path_of(link):
    return "{0.path}?{0.query}".format(urlsplit(link))


@pytest.fixture
def operator(db, settings, capsys):
    settings.REGISTRY_SIGNUP = "invitation"
    call_command("make_operator", ADDRESS)
    forget_unclaimed()
    client = Client()
    assert client.post(path_of(capsys.readouterr().out.splitlines()[-1])).url == "/admin/"
    return client


def page_of(model):
    return f"/admin/{model._meta.app_label}/{model._meta.model_name}/"


def act(operator, action, *rows, **more):
    data = {"action": action, "_selected_action": [row.pk for row in rows], **more}
    return operator.post(page_of(type(rows[0])), data, follow=True)


def dispute(caller, id):
    caller.post(f"dreams/{id}/disputes", {"reason": "It is known.", "paper": "2401.00001"})
    return Dispute.objects.get()


def webhook(caller):
    url = "https://hooks.invalid/private-path"
    return Subscription.objects.create(user=caller.user, scope="all", url=url, secret="signing-key")


def test_only_an_operator_who_signed_in_by_mail_gets_in(operator, owner, client):
    assert client.get("/admin/", follow=True).redirect_chain[-1][0] == "/sign-in/?next=/admin/"
    assert operator.get("/admin/").status_code == 200
    for token in (owner.token, create_token(User.objects.get(email=ADDRESS))):
        assert client.post("/sign-in/", {"action": "token", "token": token}).url == "/account/"
        assert client.get(page_of(User), follow=True).status_code == 403
        assert act(client, "suspend", owner.user).status_code == 403
    assert not User.objects.exclude(suspended_at=None).exists()
    call_command("make_operator", ADDRESS, revoke=True)
    assert operator.get("/admin/", follow=True).status_code == 403
    with pytest.raises(CommandError, match="no operator"):
        call_command("make_operator", ADDRESS, revoke=True)


def test_no_row_can_be_added_edited_or_deleted_even_by_a_superuser(operator, owner):
    dispute(owner, owner.dream()["id"])
    webhook(owner)
    User.objects.filter(email=ADDRESS).update(is_superuser=True)
    before = whole_database()
    for model in site._registry:
        page, row = page_of(model), model.objects.first()
        assert operator.get(page, {"q": "owner"}).status_code == 200
        assert operator.get(f"{page}{row.pk}/change/").status_code == 200
        for form in ("add/", f"{row.pk}/change/", f"{row.pk}/delete/"):
            assert operator.post(page + form, {"post": "yes"}).status_code == 403
        act(operator, "delete_selected", row, post="yes")
    assert operator.post("/admin/password_change/").status_code == 404
    assert whole_database() == before


def test_accounts_tokens_and_disputes_are_moderated(operator, owner):
    opened, new = dispute(owner, owner.dream()["id"]), {"connection": "Another."}
    assert "Operators were left out" in act(operator, "suspend", *User.objects.all()).text
    assert owner.post("dreams", new).status_code == 403
    act(operator, "lift_suspension", owner.user)
    assert owner.post("dreams", new).status_code == 201
    for action, reviewers in [("make_reviewer", 1), ("end_reviewing", 0)]:
        act(operator, action, owner.user)
        assert User.objects.filter(is_reviewer=True).count() == reviewers
    act(operator, "revoke", Token.objects.get())
    assert owner.post("dreams", new).status_code == 401
    act(operator, "dismiss", opened)
    assert Dispute.objects.get().closed_at and Dispute.objects.get().fetch_at is None
    assert LogEntry.objects.filter(user__email=ADDRESS).count() == 6
    assert not LogEntry.objects.filter(object_repr="owner").exists()


def test_a_subscription_is_shown_without_its_secrets_and_ended(operator, owner):
    hook = webhook(owner)
    for path in ("", f"{hook.pk}/change/"):
        page = operator.get(page_of(Subscription) + path).text
        assert "a webhook at hooks.invalid" in page
        assert not any(secret in page for secret in ("private-path", hook.secret, hook.key))
    act(operator, "end", hook)
    assert not Subscription.objects.exists()


def test_a_redaction_is_confirmed_first_and_leaves_no_trace(operator, owner, settings):
    owner.dream(**PRIVATE)
    kept = owner.dream()["id"]
    owner.post(f"dreams/{kept}/withdraw", {"reason": f"{MARK} asked."})
    checkpoint()
    dream, withdrawal = Dream.objects.earliest("pk"), Entry.objects.get(kind="withdrawal")
    assert "cannot be undone" in act(operator, "redact", dream, reason="whim").text
    Identity.objects.update(hold="it is behind")
    assert "on hold" in act(operator, "redact", dream, reason="privacy").text
    assert not Entry.objects.filter(kind="redaction").exists()
    Identity.objects.update(hold="")
    for row in (dream, withdrawal):
        assert "Redacted (privacy): 1." in act(operator, "redact", row, reason="privacy").text
    checkpoint()
    assert MARK not in whole_database() and Dream.objects.get(public_id=kept).connection
    assert MARK.encode() not in every_object(settings.LOG_REPOSITORY)
    assert audited().kinds["redaction"] == 2


@pytest.mark.django_db(transaction=True)
def test_the_admin_works_under_the_content_security_policy(request, owner):
    chromium_path()
    server = request.getfixturevalue("live_server")
    id, link = owner.dream(title="<script>alert(1)</script>")["id"], path_of(appoint(ADDRESS))
    with browsing(server.url) as new_page:
        page = new_page()
        page.goto(link)
        page.locator("main form button").click()
        page.wait_for_url("**/admin/")
        for model in (User, Dream):
            page.goto(page_of(model))
            page.locator("#result_list tbody th a").first.click()
            page.wait_for_url("**/change/")
        page.goto(page_of(Dream))
        page.check("#action-toggle")
        page.select_option("[name=action]", "redact")
        page.click("[name=index]")
        page.check("[value=legal]")
        page.get_by_role("button", name="Redact for good").click()
        page.get_by_text("Redacted (legal): 1.").wait_for()
        page.get_by_role("button", name="Log out").click()
        page.get_by_text("You are signed out.").wait_for()
    assert Dream.objects.get(public_id=id).redacted_at
