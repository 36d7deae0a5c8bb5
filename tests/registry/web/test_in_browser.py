"""A reader's ways through the demo, on one running registry and in one Chromium."""

import re
import zipfile
from email import message_from_bytes, policy

import pytest
from playwright.sync_api import expect
from pybtex.database import parse_file

from tests.browser import browsing, chromium_path
from tests.live import eventually
from tests.registry.web.demo import Demo
from tests.registry.web.sweep import crawl, faults_of

UNRULY = {
    "title": "W" * 300 + " $" + "x+" * 60 + "x$",
    "connection": "It costs $5 and $20. <b>Plain</b>, **plain**. $$" + r"\sum_i x_i+" * 20 + "1$$",
    "mechanism": r"$\text{<script>alert(1)</script>}$ $x\hspace{99em}y$ https://" + "a" * 200,
    "generator": "g" * 80,
}


@pytest.fixture(scope="module")
def demo():
    chromium_path()
    with Demo() as registry:
        registry.serve()
        registry.dreams = {dream["title"]: dream for dream in registry.get("dreams")["items"]}
        with browsing(registry.url) as registry.new_page:
            yield registry


@pytest.fixture
def open_page(demo):
    opened = []

    def open_one(**options):
        opened.append(demo.new_page(**options))
        return opened[-1]

    yield open_one
    for page in opened:
        page.context.close()
    faults, demo.new_page.faults[:] = list(demo.new_page.faults), []
    assert not faults


@pytest.fixture
def page(open_page):
    """No way through the site may need JavaScript, or a wide screen."""
    return open_page(java_script_enabled=False, viewport={"width": 360, "height": 740})


@pytest.fixture(autouse=True, scope="module")
def patience():
    """The limit only keeps a failure from hanging on a busy machine."""
    expect.set_options(timeout=30_000)


def heading(page):
    return page.get_by_role("heading", level=1)


def downloaded(page, link):
    with page.expect_download() as download:
        page.get_by_role("link", name=link, exact=True).click()
    return download.value.path()


def press_on(page, words):
    """Tab to the link or button with these words, and press Enter."""
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.innerText").startswith(words):
            with page.expect_navigation():
                return page.keyboard.press("Enter")
    pytest.fail(f"the keyboard does not reach {words!r}")


def test_browse_by_keyboard_from_the_front_page_to_a_hit_and_on(open_page):
    page = open_page(viewport={"width": 1280, "height": 800})
    page.goto("/")
    for part in ("The answer so far", "Latest hits", "Latest dreams"):
        expect(page.get_by_role("heading", name=part)).to_be_in_viewport()
    press_on(page, "See the evidence")
    expect(heading(page)).to_contain_text("370 days after this dream")
    dream, paper = (
        side.bounding_box() for side in page.locator(".sides").first.locator("> *").all()
    )
    assert dream["y"] == paper["y"] and dream["x"] < paper["x"]
    press_on(page, "Make the language model bet")
    press_on(page, "Insurance against hallucination")
    press_on(page, "run")
    expect(heading(page)).to_contain_text("The run of")


def test_search_by_words_and_by_meaning(page):
    page.goto("/hits/")
    page.get_by_role("searchbox").fill("tsunami")
    page.keyboard.press("Enter")
    expect(page.locator(".dream")).to_have_count(1)
    expect(page.get_by_role("main")).to_contain_text("1 near-duplicate")
    page.get_by_role("searchbox").fill("rodents that keep forests from burning")
    page.get_by_label("By meaning").check()
    page.get_by_role("button", name="Search").click()
    expect(page.locator(".dream").first).to_contain_text("Beaver dams")
    shared = page.url
    page.get_by_label("Still open").check()
    page.get_by_role("button", name="Search").click()
    page.wait_for_url(re.compile("open=1"))
    expect(page.get_by_role("main")).not_to_contain_text("Beaver dams")
    page.goto(shared)
    page.get_by_role("link", name="Beaver dams as firebreaks").click()
    expect(page.locator("#earlier")).to_contain_text("Already known")


def test_cite(demo, page):
    dream = demo.dreams["Interlibrary loan for attention"]
    page.goto(dream["url"])
    expect(page.locator(".idea math").first).to_be_visible()
    page.get_by_role("link", name="Build on this").click()
    expect(page.locator("#build .reference")).to_contain_text(dream["id"])
    entry = parse_file(downloaded(page, "BibTeX"), "bibtex").entries[dream["id"]]
    assert (entry.fields["url"], entry.fields["title"]) == (dream["url"], f"{{{dream['title']}}}")
    for name in ("CSL-JSON", "RIS"):
        assert dream["id"] in downloaded(page, name).read_text()


def test_verify_a_hit_from_its_download(demo, page, tmp_path):
    page.goto(demo.dreams["A battery that remodels like bone"]["url"])
    page.get_by_role("link", name="See the evidence").click()
    with zipfile.ZipFile(downloaded(page, "Download the evidence")) as archive:
        archive.extractall(tmp_path)
    [receipt] = tmp_path.glob("*/dream.receipt.json")
    page.get_by_role("link", name="Verify the date").click()
    expect(page.get_by_role("heading", name="Pending: no date is proven yet")).to_be_visible()
    forged = tmp_path / "forged.receipt.json"
    forged.write_text(receipt.read_text().replace("piezoelectric", "ferroelectric"))
    for file, answer in ((forged, "Invalid"), (receipt, "Pending")):
        page.get_by_label("A receipt").set_input_files(file)
        page.get_by_role("button", name="Check the files").click()
        expect(page.get_by_role("heading", name=answer)).to_be_visible()


def test_subscribe_to_a_dream_and_leave(demo, page):
    page.goto(demo.dreams["Tree rings in the weights"]["url"])
    page.get_by_role("link", name="Hear if it comes true").click()
    page.get_by_label("E-mail address").fill("reader@example.org")
    page.get_by_role("button", name="Send me a confirmation link").click()
    [mail] = eventually(lambda: list((demo.home / "mail").glob("*.eml")))
    text = message_from_bytes(mail.read_bytes(), policy=policy.default).get_body(["plain"])
    page.goto(re.search(r"\S+/subscribe/confirm/\S+/", text.get_content())[0])
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_role("main")).to_contain_text("reader@example.org")
    page.get_by_role("link", name="Unsubscribe").click()
    page.get_by_role("button", name="Unsubscribe").click()
    expect(heading(page)).to_have_text("You are unsubscribed")


def test_every_public_page_is_accessible_and_fits_a_phone(demo, open_page):
    pages, broken = crawl(demo.http, ["/"])
    assert broken == [] and len(pages) >= 15
    token = re.search(r"this token: (\S+)", demo.output)[1]
    unruly = demo.post("dreams", token, UNRULY).raise_for_status().json()["id"]
    refuted = demo.dreams["Vaccines that dry like tardigrades"]["id"]
    pages += [f"/dreams/{unruly}/", f"/hits/{unruly}/example/0000001/", f"/dreams/{refuted}/"]
    pages += ["/dreams/?q=language&open=1", f"/verify/?id={refuted}", "/no-such-page/"]
    page = open_page()
    faults = [f"{path}: {fault}" for path in pages for fault in faults_of(path, page)]
    assert not faults, "\n".join(faults)
    page.goto(f"/dreams/{unruly}/")
    expect(page.locator(".idea")).to_contain_text("$5 and $20. <b>Plain</b>, **plain**.")


def test_the_sweep_finds_what_it_looks_for(open_page):
    page = open_page()
    bad = '<main><p style="width: 900px; color: #ddd">Faint</p><input><script></script></main>'
    page.route("**/bad/", lambda route: route.fulfill(body=bad, content_type="text/html"))
    found = " ".join(faults_of("/bad/", page))
    for fault in ("a script", "color-contrast", "label", "too wide", "dark: color-contrast"):
        assert fault in found
