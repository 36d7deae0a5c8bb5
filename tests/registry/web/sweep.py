"""Find every kind of public page by following links, and say what is wrong with a page."""

import html
import re
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe

# Swagger's own page needs JavaScript; the random dream is a redirect.
_LEFT_OUT = ("/api/v1/docs", "/dreams/random/")
_ID = re.compile(r"example/\d+|\b[a-z]{3}[a-z2-7]{13}\b")
_IN_THE_DARK_ON_A_PHONE = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
_AXE = "async ([part, options]) => (await axe.run(part, options)).violations"
_TOO_WIDE = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
_FOCUS = """() => {
    const element = document.activeElement;
    return [!!element.closest("main"), getComputedStyle(element).outlineStyle !== "none"];
}"""


def crawl(http, starts):
    """One address for each shape of address. Returns the pages, and the links that are broken."""
    seen, pages, broken, waiting = set(), [], [], list(starts)
    while waiting:
        path = waiting.pop(0)
        shape = _ID.sub("ID", urlsplit(path).path)
        if shape in seen or path.startswith(_LEFT_OUT):
            continue
        seen.add(shape)
        response = http.get(path)
        if response.status_code >= 400:
            broken.append(f"{path} gives {response.status_code}")
        elif response.is_success and response.headers["Content-Type"].startswith("text/html"):
            pages.append(path)
            assert "default-src 'self'" in response.headers["Content-Security-Policy"]
            waiting += map(html.unescape, re.findall(r'href="(/[^"#]*)', response.text))
    return pages, broken


def axe_findings(page, part, only=None):
    options = {"resultTypes": ["violations"], **({"runOnly": only} if only else {})}
    for found in page.evaluate(_AXE, [part, options]):
        if found["impact"] in ("serious", "critical"):
            yield f"{found['id']} at {[node['target'] for node in found['nodes'][:3]]}"


def faults_of(path, page):
    page.set_viewport_size({"width": 1280, "height": 900})
    page.emulate_media(color_scheme="light")
    page.goto(path)
    if page.locator("script").count():
        yield "it has a script, so it may not work without JavaScript"
    if not page.locator("[autofocus]").count():
        for key in ("Tab", "Enter", "Tab"):
            page.keyboard.press(key)
        has_controls = page.locator("main :is(a, button, input, summary)").count()
        if has_controls and page.evaluate(_FOCUS) != [True, True]:
            yield "the skip link leads to no visible focus in the content"
    page.evaluate("document.querySelectorAll('details').forEach(each => { each.open = true; })")
    page.evaluate(Axe().axe_script)
    # The frame is the same everywhere, so two pages stand for it: with a search box, and without.
    part = "html" if path in ("/", "/hits/") else "main"
    yield from axe_findings(page, part)
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    if excess := page.evaluate(_TOO_WIDE):
        yield f"it is {excess} px too wide for a phone"
    yield from (f"dark: {found}" for found in axe_findings(page, part, _IN_THE_DARK_ON_A_PHONE))
