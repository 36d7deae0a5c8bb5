import pytest
from django.test import Client
from standardwebhooks.webhooks import Webhook

from accounts.users import set_suspended
from notifications import endpoints
from notifications.jobs import notify
from notifications.models import Delivery, Subscription
from tests.accounts.support import browser_of


def test_add_test_read_the_log_and_delete_by_api(scene, owner, outsider, receiver):
    asked = {"url": receiver.url, "level": "all", "registrant": "owner"}
    made = owner.post("webhooks", asked).json()
    path = f"webhooks/{made['id']}"
    assert owner.post("webhooks", asked).status_code == 409
    assert owner.get("webhooks").json()["items"] == [made]
    assert owner.post(f"{path}/test", {}).status_code == 202 and receiver.requests == []
    scene.hit()
    notify()
    for request in receiver.requests:
        Webhook(made["secret"]).verify(request.body, dict(request.headers))
    log = owner.get(f"{path}/deliveries").json()["items"]
    assert [(each["type"], each["state"]) for each in log] == [
        ("hit.found", "delivered"),
        ("webhook.test", "delivered"),
    ]
    assert owner.post(f"{path}/deliveries/{log[0]['id']}/retry", {}).status_code == 409
    assert outsider.get(f"{path}/deliveries").status_code == 404
    for caller, status in ((outsider, 404), (owner, 204)):
        headers = {"Authorization": f"Bearer {caller.token}"}
        assert caller.client.delete(f"/api/v1/{path}", headers=headers).status_code == status
    assert not Delivery.objects.exists()


def test_the_pages_add_test_retry_and_delete(scene, owner, outsider, receiver):
    mine = browser_of(owner.user)
    page = mine.post("/account/webhooks/new/?field=cs.CL", {"url": receiver.url}).url
    webhook = Subscription.objects.get(scope="field", subject="cs.CL", level="settled")
    assert webhook.secret in mine.get(page).text
    assert page in mine.get("/account/subscriptions/").text
    assert browser_of(outsider.user).post(page, {"action": "delete"}).status_code == 404
    assert Client().post(f"/unsubscribe/{webhook.key}/").status_code == 200
    receiver.override = lambda request: (500, b"")
    mine.post(page, {"action": "test"})
    notify()
    assert "the receiver answered 500" in mine.get(page).text
    receiver.override = None
    mine.post(page, {"delivery": receiver.ids[0]})
    notify()
    assert "the receiver answered 204" in mine.get(page).text
    set_suspended(owner.user, True)
    assert mine.post(page, {"action": "test"}).status_code == 403
    mine.post(page, {"action": "delete"})
    assert not Subscription.objects.exists()


@pytest.mark.parametrize(
    "url",
    [
        *("http://127.0.0.1/", "http://[::ffff:127.0.0.1]/", "http://LocalHost./", "http://[::1]/"),
        *("ftp://a.test/", "a.test", "http://a.test:99999/", "http://a.test:0/", "http://[/"),
        *("http://a:b@a.test/", "http://a.test/\r\nX: y", "http://a.test/\x00", "http://xn--/"),
    ],
)
def test_an_unfit_address_is_refused_when_it_is_added(owner, url):
    response = owner.post("webhooks", {"url": url})
    assert response.status_code == 422 and "url" in response.text


def test_the_guard_holds_at_each_call_too(scene, receiver, settings):
    endpoints.send_test(scene.webhook(receiver))
    settings.WEBHOOKS_ALLOW_PRIVATE = False
    assert notify().failed_webhooks == 1 and receiver.requests == []
    assert "private or loopback" in Delivery.objects.get().attempts[0]["problem"]


def test_webhooks_and_their_tests_are_limited(scene, owner, receiver, monkeypatch):
    monkeypatch.setattr(endpoints, "MOST_WEBHOOKS", 1)
    monkeypatch.setattr(endpoints, "SENDS_BY_HAND_AN_HOUR", 0)
    webhook = scene.webhook(receiver)
    assert owner.post("webhooks", {"url": receiver.url}).status_code == 409
    assert owner.post(f"webhooks/{webhook.public_id}/test", {}).status_code == 429
