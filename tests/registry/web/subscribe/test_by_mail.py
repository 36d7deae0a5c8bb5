import json

import pytest
from django.test import Client
from django.utils import timezone

from accounts.mailfiles import remove_mail_about
from notifications import subscribing
from notifications.jobs import notify
from notifications.models import Subscription
from notifications.topics import Topic
from tests.accounts.support import HOSTILE, browser_of, stays_text
from tests.notifications.support import ADDRESS, give_address, later, link_in, text_of
from tests.registry.operations.support import whole_database

pytestmark = pytest.mark.django_db


def ask(address=ADDRESS, query="", client=None, **choices):
    return (client or Client()).post(f"/subscribe/{query}", {"email": address, **choices})


def test_from_the_form_to_one_click_unsubscribe(scene, smtp):
    assert ask(" Reader@Example.org", level="all").url == "/subscribe/sent/"
    scene.hit()
    notify()
    [confirmation] = smtp.letters(ADDRESS)
    link = link_in(confirmation, "subscribe/confirm")
    assert "You are subscribed" in Client().post(link, follow=True).text
    scene.hit()
    notify()
    _, letter = smtp.letters(ADDRESS)
    provider = Client(enforce_csrf_checks=True)
    for _ in range(2):
        left = provider.post(
            letter["List-Unsubscribe"].strip(" <>"), {"List-Unsubscribe": "One-Click"}
        )
        assert left.status_code == 200
    scene.hit()
    notify()
    assert len(smtp.raw) == 2 and ADDRESS not in whole_database()


def test_no_get_changes_anything(scene):
    ask()
    scene.reader(address="other@example.org")
    before = whole_database()
    for key in Subscription.objects.values_list("key", flat=True):
        for path in ("subscribe/confirm", "subscribe/manage", "unsubscribe"):
            for method in (Client().get, Client().head):
                response = method(f"/{path}/{key}/?List-Unsubscribe=One-Click")
                assert response.status_code in (200, 302, 410)
                assert "no-store" in response["Cache-Control"]
    assert whole_database() == before


def test_the_form_floods_nobody_and_answers_all_alike(scene, smtp):
    scene.reader(address="known@example.org")
    spellings = ["victim", "Victim", "victim+1", "vic.tim", "VICTIM+2", "known", "unknown"]
    with later(seconds=-timezone.now().timestamp() % 3600):
        replies = [ask(f"{name}@example.org") for name in spellings]
        notify()
    assert (
        len({(each.status_code, each.url, each.content, str(each.cookies)) for each in replies})
        == 1
    )
    assert len(smtp.raw) == subscribing.TO_AN_ADDRESS_AN_HOUR + 2


def test_one_network_can_ask_only_so_often(monkeypatch):
    monkeypatch.setattr(subscribing, "FOR_A_CLIENT_AN_HOUR", 0)
    refused = ask()
    assert refused.status_code == 429 and refused["Retry-After"]
    assert not Subscription.objects.exists()


def test_a_stranger_can_neither_change_a_subscription_nor_write_in_the_mail(scene, smtp):
    query = "?search=q%3Dbuy+pills"
    ask(query=query, level="reviewed")
    subscribing.confirm(Subscription.objects.get())
    ask(query=query, level="all", pace="weekly")
    notify()
    assert subscribing.subscriptions_of(ADDRESS).get().level == "reviewed"
    assert not any("pills" in text_of(letter) for letter in smtp.letters())
    Client().post(link_in(smtp.letters()[-1], "subscribe/confirm"))
    assert list(Subscription.objects.values_list("level", "weekly")) == [("all", True)]


def test_an_unconfirmed_address_is_forgotten_with_its_mail_file(settings, tmp_path):
    settings.REGISTRY_HOME, settings.EMAIL_BACKEND = tmp_path, "accounts.mailfiles.EmailBackend"
    ask()
    notify()
    key = Subscription.objects.get().key
    assert len(list(tmp_path.glob("mail/*"))) == 1
    with later(days=3):
        assert Client().post(f"/subscribe/confirm/{key}/").status_code == 410
        notify()
    assert ADDRESS not in whole_database() and not list(tmp_path.glob("mail/*"))


def test_mail_files_that_quote_a_dream_can_be_removed(scene, settings, tmp_path):
    settings.REGISTRY_HOME, settings.EMAIL_BACKEND = tmp_path, "accounts.mailfiles.EmailBackend"
    scene.reader()
    gone, kept = scene.hit(), scene.hit()
    notify()
    remove_mail_about(gone.dream.public_id)
    [file] = tmp_path.glob("mail/*")
    assert kept.dream.public_id in file.read_text()


@pytest.mark.parametrize(
    ("query", "form", "status"),
    [
        ("", {"address": "a@example.org\r\nBcc: b@example.org"}, 422),
        ("", {"level": "most"}, 422),
        ("?dream=drmaaaaaaaaaaaaa", {}, 404),
        ("?registrant=%00", {}, 404),
        ("?field=cs.%00", {}, 422),
        ("?field=cs&registrant=owner", {}, 422),
        ("?search=ants", {}, 422),
        ("?search=since%3Dyesterday", {}, 400),
        ("?search=q%3Da%2500", {}, 400),
    ],
)
def test_bad_input_is_named_and_stores_nothing(query, form, status):
    response = ask(query=query, **form)
    assert response.status_code == status and not Subscription.objects.exists()
    assert "errorlist" in response.text or 'role="alert"' in response.text


def test_a_dreams_and_a_searchs_words_stay_text(scene, client):
    assert stays_text(client.get("/subscribe/", {"dream": scene.dream(title=HOSTILE).public_id}))
    assert stays_text(client.get("/subscribe/", {"search": f"q={HOSTILE}"}))


def test_choices_are_changed_and_everything_is_left_by_link(scene, client):
    reader = scene.reader()
    scene.reader(Topic("field", "cs"))
    other = scene.reader(address="other@example.org")
    client.post(f"/subscribe/manage/{reader.key}/", {"level": "reviewed", "pace": "weekly"})
    reader.refresh_from_db()
    assert (reader.level, reader.weekly) == ("reviewed", True)
    assert "End all 2" in client.get(f"/unsubscribe/{reader.key}/").text
    client.post(f"/unsubscribe/{reader.key}/", {"everything": "on"})
    assert list(Subscription.objects.all()) == [other]


def test_an_owner_is_subscribed_can_leave_and_stays_left(scene, smtp, owner, chain, calendars):
    give_address(owner.user, ADDRESS)
    first, second = scene.hit(), scene.hit()
    scene.anchor(chain, calendars)
    scene.backfill()
    scene.read_full_text(first)
    notify()
    [letter] = smtp.letters(ADDRESS)
    assert "Provisional" not in text_of(letter)
    Client().post(link_in(letter, "unsubscribe"))
    assert "Your own dreams" not in browser_of(owner.user).get("/account/subscriptions/").text
    scene.read_full_text(second)
    assert notify().changed == 1 and len(smtp.raw) == 1


def test_an_owner_can_leave_before_any_hit_and_looking_stores_nothing(owner):
    give_address(owner.user, ADDRESS)
    mine, path = browser_of(owner.user), "/account/subscriptions/"
    before = whole_database()
    assert "Your own dreams" in mine.get(path).text and whole_database() == before
    mine.post(mine.post(path).url.replace("subscribe/manage", "unsubscribe"))
    assert mine.post(path).url == path and "Your own dreams" not in mine.get(path).text


def test_only_ones_own_address_needs_no_confirmation(owner):
    give_address(owner.user, ADDRESS)
    mine = browser_of(owner.user)
    assert ask(client=mine).url == "/account/subscriptions/"
    assert ask("other@example.org", client=mine).url == "/subscribe/sent/"
    assert [each.email for each in Subscription.objects.exclude(since=None)] == [ADDRESS]


def test_an_accounts_subscriptions_are_exported_and_erased(scene, owner, receiver, smtp):
    give_address(owner.user, ADDRESS)
    mine, webhook, pair = browser_of(owner.user), scene.webhook(receiver), scene.hit()
    working = f"{pair.dream.get_absolute_url()}working/"
    mine.post(working, {"action": "start"})
    mine.post(working, {"action": "published", "reference": "10.1000/kilns"})
    other = scene.reader(address="other@example.org")
    notify()
    text = b"".join(mine.get("/account/export.json").streaming_content).decode()
    export = json.loads(text)
    assert [each["scope"] for each in export["subscriptions"]] == ["all", "dream", "registrant"]
    assert export["subscriptions"][0]["deliveries"][0]["state"] == "delivered"
    assert export["working_on"][0]["dream"] == pair.dream.public_id
    assert export["publications"][0]["doi"] == "10.1000/kilns"
    assert webhook.secret not in text and other.email not in text
    mine.post("/account/delete/", {"confirmation": "owner"})
    assert list(Subscription.objects.all()) == [other] and not owner.user.projects.exists()
    assert ADDRESS not in whole_database()
