from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser import browsing
from tests.matching.catalogue.support import ABOUT_KILNS, KILNS, WHALES, embed, register


def test_searching_without_javascript_and_on_a_dark_phone(live_server, owner):
    register(owner, **KILNS, arm="far")
    register(owner, **WHALES, arm="near")
    embed()
    with browsing(live_server.url) as new_page:
        page = new_page(java_script_enabled=False)
        titles = page.locator(".cards h3")
        page.goto("/dreams/")
        page.get_by_role("searchbox").fill(ABOUT_KILNS)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Search by meaning").click()
        expect(titles).to_have_text(["Kilns"], timeout=60_000)

        page.get_by_role("link", name="Show all").click()
        page.get_by_text("Filters", exact=True).click()
        page.get_by_label("Arm", exact=True).fill("near")
        page.get_by_role("button", name="Apply the filters").click()
        expect(titles).to_have_text([WHALES["connection"]], timeout=60_000)
        shared = page.url

        page.get_by_role("link", name="Closest to your work").first.click()
        page.get_by_label("Paste your abstract").fill("We let caches cool as a potter does a kiln.")
        page.get_by_role("button", name="Find the closest dreams").click()
        expect(titles).to_have_text(["Kilns"], timeout=60_000)

        phone = new_page(viewport={"width": 360, "height": 740}, color_scheme="dark")
        for address in (shared, "/dreams/closest/?arxiv=1706.03762", "/downloads/"):
            phone.goto(address)
            assert phone.evaluate("document.documentElement.scrollWidth") <= 360
            assert [found["id"] for found in Axe().run(phone).response["violations"]] == []
