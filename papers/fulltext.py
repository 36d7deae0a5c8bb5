"""Fetching a paper's full text, to be searched and dropped: its licence forbids keeping it."""

from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from common.errors import RegistryError
from common.http import TooLarge, Unreachable
from papers.formats.documents import FullText, read_html, read_pdf
from papers.pacing import TEXT, ask, seconds_until_turn
from papers.records import parse_arxiv_id, without_subject

__all__ = ["FullText", "NoFullText", "fetch_full_text", "seconds_until_full_text"]

MAX_BYTES = 50 << 20
_REDIRECTS = 3


class NoFullText(RegistryError):
    """This version has no text that we can read. Asking again will not change that."""


def seconds_until_full_text() -> float:
    """How long until arXiv may be asked. At 0, `fetch_full_text` starts at once."""
    return seconds_until_turn(TEXT)


def fetch_full_text(arxiv_id: str, version: int, title: str = "") -> FullText:
    """The HTML, or else the PDF, which takes a second turn. Raises NoFullText or Unreachable."""
    try:
        name = f"{without_subject(parse_arxiv_id(arxiv_id))}v{version}"
    except ValueError as error:
        raise NoFullText(str(error)) from None
    page = None
    with suppress(NoFullText, ValueError):
        body = _download(f"{TEXT.url}/html/{name}")
        page = read_html(body)
        if b"<article" in body or (title and title in page.text):
            return page
    # A page without these signs may be a notice or a robot check: it counts only failing a PDF.
    try:
        return _fetch_pdf(name)
    except NoFullText:
        if page is None:
            raise
        return page


def _fetch_pdf(name: str) -> FullText:
    url = f"{TEXT.url}/pdf/{name}"
    body = _download(url)
    if b"%PDF-" not in body[:1024]:
        # arXiv sends a page of HTML while it is still making the PDF.
        raise Unreachable(f"{url} did not give a PDF")
    try:
        return read_pdf(body)
    except ValueError as error:
        raise NoFullText(f"{name}: {error}") from None


def _download(url: str) -> bytes:
    for _ in range(_REDIRECTS + 1):
        try:
            reply = ask(TEXT, url=url, max_bytes=MAX_BYTES)
        except TooLarge as error:
            raise NoFullText(str(error)) from None
        if reply.status == 200:
            return reply.body
        if reply.status in (404, 410):
            raise NoFullText(f"there is nothing at {url}")
        if reply.status not in (301, 302, 303, 307, 308):
            raise Unreachable(f"{url} answered HTTP {reply.status}")
        url = _redirected(url, reply.headers.get("Location", ""))
    raise Unreachable(f"{url} redirects too often")


def _redirected(url: str, location: str) -> str:
    with suppress(ValueError):
        target = urljoin(url, location)
        if urlsplit(target)[:2] == urlsplit(url)[:2]:
            # An abstract page in place of the paper must not pass for its full text.
            if "/abs/" in urlsplit(target).path:
                raise NoFullText(f"{url} leads only to the abstract")
            return target
    raise Unreachable(f"{url} redirects to another host, which is not followed")
