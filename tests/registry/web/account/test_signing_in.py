from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts import limits, signin
from accounts.models import Allowance, Letter, User
from accounts.outbox import send_due
from accounts.tokens import create_token, find_token, revoke_token
from tests.accounts.support import browser_of, is_signed_in, mailed_link

pytestmark = pytest.mark.django_db
ADDRESS = "someone@example.org"


@pytest.fixture
def clock(monkeypatch):
    """Stopped, so that no limit's window ends in the middle of a test."""
    now = [timezone.now().replace(hour=1, minute=0)]
    monkeypatch.setattr(limits.timezone, "now", lambda: now[0])
    return now


def ask(address, **extra):
    return Client().post("/sign-in/", {"email": address}, **extra)


def test_a_link_survives_a_scanner_and_works_once(client):
    link = mailed_link(ADDRESS)
    for _ in range(2):
        opened = client.get(link)
        assert opened.status_code == 200 and ADDRESS in opened.text
    assert opened["Referrer-Policy"] == "strict-origin" and "no-store" in opened["Cache-Control"]
    assert not is_signed_in(client)
    assert client.post(link).url == "/account/"
    assert is_signed_in(client)
    thief = Client()
    assert thief.post(link).status_code == 410
    assert not is_signed_in(thief)


def test_an_old_or_false_link_signs_nobody_in(client, settings):
    link = mailed_link(ADDRESS)
    for false in (link[:-8] + "AAAAAAA/", link[:-9] + "/", "/sign-in/link/x/"):
        assert client.post(false).status_code == 410
    settings.SESAME_MAX_AGE = 0
    assert client.post(link).status_code == 410
    assert not is_signed_in(client)


def test_another_site_cannot_press_the_button():
    assert Client(enforce_csrf_checks=True).post(mailed_link(ADDRESS)).status_code == 403


def test_spellings_of_an_address_share_an_account():
    for spelling in (" SomeOne@Bücher.Example ", "someone@xn--bcher-kva.example"):
        Client().post(mailed_link(spelling))
    assert User.objects.get().email == "someone@xn--bcher-kva.example"


def test_the_reply_does_not_tell_who_is_known_or_invited(settings, mailoutbox):
    Client().post(mailed_link("known@example.org"))
    settings.REGISTRY_SIGNUP = "invitation"
    signin.invite("invited@example.org")
    send_due()
    mailoutbox.clear()
    replies = [ask(f"{name}@example.org", follow=True) for name in ("known", "invited", "other")]
    assert len({(reply.status_code, reply.text) for reply in replies}) == 1
    assert not mailoutbox
    send_due()
    assert [mail.to[0] for mail in mailoutbox] == ["known@example.org", "invited@example.org"]
    assert not User.objects.filter(email="other@example.org").exists()
    assert not Letter.objects.exists()


def test_closing_sign_up_stops_a_link_already_sent(client, settings):
    link = mailed_link(ADDRESS)
    settings.REGISTRY_SIGNUP = "invitation"
    assert client.post(link).status_code == 410


def test_links_ignore_the_host_header(settings):
    settings.REGISTRY_URL = "https://dreams.example"
    link = mailed_link(ADDRESS, Client(headers={"Host": "localhost:666"}))
    assert link.startswith("https://dreams.example/sign-in/link/")


def test_next_comes_through_the_mail(client):
    wanted = "/dreams/drmaaaaaaaaaaaaa/dispute/?paper=hep-th%2F9711200"
    query = client.get(wanted).url.removeprefix("/sign-in/")
    assert Client().post(mailed_link(ADDRESS, client, query)).url == wanted


@pytest.mark.parametrize(
    "elsewhere",
    ["//evil.example", "https://evil.example/", "/\\evil.example", "/\t/evil.example", "/\0", "x"],
)
def test_next_never_leaves_the_site(client, owner, elsewhere):
    query = {"next": elsewhere}
    assert client.post(mailed_link(ADDRESS), query_params=query).url == "/account/"
    form = {"action": "token", "token": owner.token}
    assert client.post("/sign-in/", form, query_params=query).url == "/account/"


def test_an_address_cannot_be_flooded(clock):
    def round_of_requests():
        return [ask(f"Some.One+{n}@example.org", REMOTE_ADDR=f"192.0.2.{n}") for n in range(7)]

    for _ in range(2):
        replies = round_of_requests()
        assert [reply.status_code for reply in replies] == [302] * 5 + [429] * 2
        clock[0] += timedelta(hours=1)
    assert int(replies[-1]["Retry-After"]) > 0 and "an hour to one address" in replies[-1].text
    assert all("a day to one address" in reply.text for reply in round_of_requests())
    assert Letter.objects.count() == 10
    assert not Allowance.objects.filter(key__contains="example").exists()


def test_a_client_and_the_whole_registry_are_limited(clock, monkeypatch):
    monkeypatch.setattr(signin, "LINKS_FOR_A_CLIENT_AN_HOUR", 2)
    monkeypatch.setattr(signin, "LINKS_AN_HOUR", 3)
    sources = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "192.0.2.1", "192.0.2.2"]
    replies = [ask(f"n{n}@example.org", REMOTE_ADDR=at) for n, at in enumerate(sources)]
    assert [reply.status_code for reply in replies] == [302, 302, 429, 302, 429]


@pytest.mark.parametrize(("proxies", "codes"), [(0, [302, 429, 429]), (1, [302, 429, 302])])
def test_only_our_own_proxy_is_believed(clock, monkeypatch, settings, proxies, codes):
    monkeypatch.setattr(signin, "LINKS_FOR_A_CLIENT_AN_HOUR", 1)
    settings.REGISTRY_PROXIES = proxies
    headers = ["192.0.2.1", "192.0.2.9, 192.0.2.1", "192.0.2.2"]
    assert [ask(ADDRESS, HTTP_X_FORWARDED_FOR=one).status_code for one in headers] == codes


@pytest.mark.parametrize(
    "text",
    [
        "",
        "nobody",
        "a\0@example.org",
        "a@example.org\nBcc: b@example.org",
        "a@example.org, b@example.org",
        "=?utf-8?q?b=40example.org?=@example.org",
        "a@" + "b" * 70 + ".org",
        pytest.param("a" * 100_000 + "@example.org", id="oversized"),
    ],
)
def test_what_is_no_address_gets_a_message(text):
    reply = ask(text)
    assert reply.status_code == 422 and "errorlist" in reply.text
    assert not Letter.objects.exists()


def test_revoking_a_token_ends_only_the_sessions_made_from_it(owner):
    other, session = browser_of(owner.user), Client()
    session.post("/sign-in/", {"action": "token", "token": f" {owner.token}\n"})
    assert is_signed_in(session)
    revoke_token(owner.user, find_token(owner.token).pk)
    assert not is_signed_in(session) and is_signed_in(other)


def test_a_machines_or_a_false_token_gets_no_session(owner, client):
    for secret in (create_token(owner.user, machine=True), "dream_" + "0" * 48, "dream_\0"):
        reply = client.post("/sign-in/", {"action": "token", "token": secret})
        assert reply.status_code in (403, 422) and "errorlist" in reply.text
        assert secret not in reply.text and not is_signed_in(client)


def test_signing_out_takes_a_post(owner):
    session = browser_of(owner.user)
    assert session.get("/sign-out/").status_code == 405 and is_signed_in(session)
    session.post("/sign-out/")
    assert not is_signed_in(session)
