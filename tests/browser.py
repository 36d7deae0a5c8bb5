"""Real Chromium, for the tests that need keys, cookies and the content security policy."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
# Every host but loopback fails to resolve, so neither a page nor the browser can call out.
_ARGUMENTS = [
    "--disable-background-networking",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


def chromium_path():
    """Call it before any slow set-up: it skips the test, or in CI fails it."""
    if path := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return path
    if os.environ.get("CI") == "true":
        pytest.fail("Chromium is not on PATH, and CI must run the browser tests")
    pytest.skip("Chromium is not on PATH")


@contextmanager
def browsing(base_url):
    """Yields a function that opens a page with its own cookies, given Playwright's options.

    A script error, a breach of the content security policy or a request to another host fails
    the test.
    Playwright runs an event loop, so Django's models cannot be used inside the block.
    """
    path, faults = chromium_path(), []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def note_request(request):
        if not request.url.startswith((f"{base_url}/", "data:", "blob:")):
            faults.append(f"a request to {request.url}")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_ARGUMENTS)

        def new_page(**options):
            page = browser.new_context(base_url=base_url, **options).new_page()
            page.set_default_timeout(60_000)
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", note)
            page.on("request", note_request)
            return page

        # For a caller that keeps one browser for several tests.
        new_page.faults = faults
        try:
            yield new_page
        finally:
            browser.close()
    assert not faults
