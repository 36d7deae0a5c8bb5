"""A real candidate goes through review, dispute and reversal."""

import pytest
from django.db.models import F

from accounts.tokens import create_token
from accounts.users import user_with_handle
from dream_client.receipt import Receipt
from dream_client.record import Record, body_content
from matching.models import Pair
from registry.operations.demo import fill_demo
from tests.browser import browsing, chromium_path
from timestamps.models import Entry
from timestamps.publishing import checkpoint

REASON = "Just the topic; yes, nothing else is shared."


def sign_in(page, token):
    page.get_by_label("API token").fill(token)
    page.get_by_role("button", name="Sign in with the token").click()


def press_and_load(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


@pytest.mark.django_db(transaction=True)
def test_review_dispute_and_reversal(live_server, client, settings):
    chromium_path()
    settings.REGISTRY_DEMO = True
    reviewers_token, sceptics_token = fill_demo(), create_token(user_with_handle("sceptic"))
    later = Pair.objects.filter(paper__submitted_at__gt=F("dream__received"), dream__control=False)
    decided = Pair.objects.filter(verdict__isnull=False).values("dream")
    pair = later.filter(grade="candidate").exclude(dream__in=decided).order_by("-score").first()
    assert pair, "the matcher finds no candidate among the demo's examples"
    dream, key, pairs = pair.dream, str(pair.key), Pair.objects.count()
    card = f'[id="paper-{pair.paper.arxiv_id}"]'

    with browsing(live_server.url) as new_page:
        reviewer, sceptic = new_page(), new_page()
        reviewer.goto("/review/")
        reviewer.get_by_role("main").get_by_role("link", name="Sign in").click()
        with reviewer.expect_navigation():
            sign_in(reviewer, reviewers_token)
        for _ in range(pairs):
            if reviewer.locator("[name=pair]").input_value() == key:
                break
            press_and_load(reviewer, "s")
        assert reviewer.locator(".texts mark").count() >= 2
        # A slip, put right by going back one question.
        reviewer.keyboard.type("ynkyn")
        press_and_load(reviewer, "Enter")
        assert "Same idea: yes" in reviewer.get_by_role("status").inner_text()

        sceptic.goto(dream.get_absolute_url())
        shown = sceptic.locator(card).inner_text()
        assert "Independent discovery" in shown and "basis: reviewed" in shown
        sceptic.locator(card).get_by_role("link", name="Dispute").click()
        sign_in(sceptic, sceptics_token)
        sceptic.get_by_label("What is missing or wrong?").fill("The mechanisms differ.")
        sceptic.get_by_role("button", name="Ask for a review").click()
        sceptic.get_by_text("awaits review").wait_for()

        reviewer.goto("/review/")
        assert reviewer.locator("[name=pair]").input_value() == key
        assert "mechanisms differ" not in reviewer.content()
        reviewer.keyboard.type("ynn")
        press_and_load(reviewer, "Control+Enter")
        # A no without a reason comes back, with the cursor where letters are no commands.
        assert "Nothing was recorded" in reviewer.get_by_role("alert").inner_text()
        reviewer.keyboard.type(REASON)
        press_and_load(reviewer, "Control+Enter")
        assert "Same idea: no" in reviewer.get_by_role("status").inner_text()

        sceptic.goto(dream.get_absolute_url())
        shown = sceptic.locator(card).inner_text()
        assert "Reversed" in shown and REASON in shown and "Independent discovery" not in shown

    assert dream.public_id not in client.get("/api/v1/hits").text
    checkpoint()
    logged = Entry.objects.filter(kind="verdict", refers_to=dream.public_id).order_by("seq")
    hit, reversal = (
        Receipt.parse(client.get(f"/log/{entry.public_id}.receipt.json").content)
        for entry in logged
    )
    first, second = Record.parse(hit.entry).facts, Record.parse(reversal.entry).facts
    assert (first["same_idea"], first["basis"]) == (True, "reviewed")
    assert (second["same_idea"], second["supersedes"]) == (False, hit.id)
    assert body_content(reversal.body)["reason"] == REASON
