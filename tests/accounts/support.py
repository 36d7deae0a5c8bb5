"""What the tests of accounts and of their pages share."""

import re

from django.core import mail
from django.test import Client

from accounts.outbox import send_due
from accounts.tokens import create_token

HOSTILE = "<script>alert(1)</script> & \"so\" <b onclick='x()'>on</b>"


def browser_of(user):
    """A client with its own cookies, signed in as a person would."""
    client = Client()
    response = client.post("/sign-in/", {"action": "token", "token": create_token(user)})
    assert response.status_code == 302
    return client


def link_in(text):
    return re.search(r"^https?://\S+/sign-in/link/\S+", text, re.MULTILINE)[0]


def mailed_link(address, client=None, query=""):
    assert (client or Client()).post(f"/sign-in/{query}", {"email": address}).status_code == 302
    assert send_due() == 1
    return link_in(mail.outbox[-1].body)


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def stays_text(response):
    html = response.text
    return "&lt;script&gt;alert(1)" in html and "<script>" not in html and "<b onclick" not in html
