"""The text and links of a paper's HTML page or PDF."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from io import BytesIO
from typing import Literal

from pypdf import PageObject, PdfReader

from papers.records import clean_text

_MAX_PAGES = 1000
# <annotation> repeats each formula as TeX.
_UNSEEN = {"annotation", "script", "style", "title"}
_BLOCKS = {"article", "blockquote", "br", "dd", "div", "dt", "figcaption", "footer", "header", "li"}
_BLOCKS |= {"h1", "h2", "h3", "h4", "h5", "h6", "p", "pre", "section", "td", "th", "tr"}
_FAILED_CONVERSION = ("No HTML for", "Conversion to HTML had a Fatal error")

# pypdf warns of every flaw that it mends, and real papers have many.
logging.getLogger("pypdf").setLevel(logging.ERROR)


@dataclass(frozen=True)
class FullText:
    source: Literal["html", "pdf"]
    text: str
    links: list[str]


class _Reader(HTMLParser):
    """Collects text and links, dropping the site's own header and footer around an <article>."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.links: list[str] = []
        self._unseen = 0
        self._articles = 0
        self._met_article = False

    @property
    def _reading(self) -> bool:
        return not self._unseen and (self._articles > 0 or not self._met_article)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "article":
            if not self._met_article:
                self.pieces, self.links, self._met_article = [], [], True
            self._articles += 1
        elif tag in _UNSEEN:
            self._unseen += 1
        if tag in _BLOCKS:
            self.pieces.append("\n")
        elif tag == "sup":
            self.pieces.append(" ")
        link = dict(attrs).get("href")
        if tag == "a" and link and not link.startswith("#") and self._reading:
            self.links.append(link)

    def handle_endtag(self, tag: str) -> None:
        if tag == "article":
            self._articles = max(0, self._articles - 1)
        elif tag in _UNSEEN:
            self._unseen = max(0, self._unseen - 1)
        if tag in _BLOCKS:
            self.pieces.append("\n")
        elif tag == "sup":
            self.pieces.append(" ")

    def handle_data(self, data: str) -> None:
        if self._reading:
            self.pieces.append(data.replace("\n", " "))


def read_html(body: bytes) -> FullText:
    """One line a paragraph. Raises ValueError if the page does not hold the paper."""
    page = body.decode("utf-8-sig", errors="replace")
    if any(mark in page for mark in _FAILED_CONVERSION):
        raise ValueError("arXiv could not convert the paper to HTML")
    reader = _Reader()
    try:
        reader.feed(page)
        reader.close()
    except AssertionError:  # html.parser's answer to a malformed declaration
        raise ValueError("the HTML is malformed") from None
    return _full_text("html", "".join(reader.pieces), reader.links)


def read_pdf(body: bytes) -> FullText:
    """Line breaks stay where they are: only a reader of the text can tell a split word."""
    try:
        pages = PdfReader(BytesIO(body)).pages
        if len(pages) > _MAX_PAGES:
            raise ValueError(f"it has more than {_MAX_PAGES} pages")
        text = "\n".join(page.extract_text() for page in pages)
        links = [link for page in pages for link in _links(page)]
    except Exception as error:  # pypdf raises errors of every type on a damaged file
        raise ValueError(f"the PDF cannot be read: {clean_text(str(error))[:200]}") from None
    return _full_text("pdf", text, links)


def _links(page: PageObject) -> Iterator[str]:
    for reference in page.annotations or []:
        try:
            link = reference.get_object()["/A"]["/URI"]
        except (KeyError, TypeError):
            continue
        yield link.decode(errors="replace") if isinstance(link, bytes) else str(link)


def _full_text(source: Literal["html", "pdf"], text: str, links: list[str]) -> FullText:
    lines = filter(None, map(clean_text, text.split("\n")))
    full_text = FullText(source, "\n".join(lines), list(dict.fromkeys(map(clean_text, links))))
    if not full_text.text and not full_text.links:
        raise ValueError(f"the {source.upper()} holds no text")
    return full_text
