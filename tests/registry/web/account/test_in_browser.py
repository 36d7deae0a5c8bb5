"""A newcomer's first visit, without JavaScript."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from accounts.tokens import find_token
from dreams.models import Dream
from registry.schedule import run_job
from tests.accounts.support import link_in
from tests.browser import browsing

IDEA = "Tide tables could schedule backups.\nWrite to someone@example.org <b>now</b>."


def send_mail():
    try:
        run_job("mail")
    finally:
        connection.close()


@pytest.mark.django_db(transaction=True)
def test_sign_in_by_mail_make_a_token_and_register_a_dream(live_server, settings, tmp_path):
    settings.REGISTRY_URL, settings.REGISTRY_HOME = live_server.url, tmp_path
    settings.EMAIL_BACKEND = "accounts.mailfiles.EmailBackend"
    with ThreadPoolExecutor() as worker, browsing(live_server.url) as new_page:
        page = new_page(java_script_enabled=False)
        page.goto("/account/")
        page.get_by_label("E-mail address").fill("Newcomer@example.org")
        page.get_by_role("button", name="Send me a link").click()
        page.get_by_role("heading", name="Check your mail").wait_for()
        worker.submit(send_mail).result()
        [letter] = tmp_path.glob("mail/*.eml")
        page.goto(link_in(letter.read_text()))
        page.get_by_role("button", name="Sign in").click()

        page.get_by_label("Handle").fill("newcomer")
        page.get_by_role("button", name="Save the handle").click()
        page.get_by_label("What is the new token for?").fill("laptop")
        page.get_by_role("button", name="Make a token").click()
        token = page.locator("#secret").inner_text()
        page.get_by_role("link", name="Back to your account").click()

        page.get_by_role("link", name="Register a dream").click()
        page.get_by_label("Connection").fill(IDEA)
        page.get_by_role("button", name="Preview").click()
        assert "e-mail address" in page.get_by_role("alert").inner_text()
        page.get_by_role("button", name="Go back and edit").click()
        assert page.get_by_label("Connection").input_value() == IDEA
        page.get_by_role("button", name="Preview").click()
        assert page.request.get("/api/v1/dreams").json()["items"] == []
        page.get_by_role("button", name="Register it").click()
        assert page.get_by_role("status").inner_text() == "Your dream is registered."
        address = page.url

    dream = Dream.objects.get()
    assert address == live_server.url + dream.get_absolute_url()
    assert (dream.connection, dream.control) == (IDEA, False)
    assert (dream.registrant.handle, dream.registrant.email) == ("newcomer", "newcomer@example.org")
    assert find_token(token).user == dream.registrant
