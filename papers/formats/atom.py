"""Replies of arXiv's Atom API, the only source of an earlier version's abstract."""

from xml.etree.ElementTree import Element

from papers.formats.xml import parse_xml
from papers.records import (
    PaperRecord,
    clean_text,
    iso_times,
    parse_arxiv_id,
    parse_time,
    parse_version,
    says_withdrawn,
)

_ATOM = "{http://www.w3.org/2005/Atom}"
_ARXIV = "{http://arxiv.org/schemas/atom}"


def parse_feed(body: bytes) -> list[PaperRecord]:
    """Raises ValueError for a malformed feed, and for one whose entry is an error report."""
    feed = parse_xml(body, f"{_ATOM}feed", "an Atom feed")
    return [_record(entry) for entry in feed.iterfind(f"{_ATOM}entry")]


def _record(entry: Element) -> PaperRecord:
    def text(name: str) -> str:
        return entry.findtext(_ATOM + name, "")

    if "/api/errors" in text("id"):
        raise ValueError(f"an error: {clean_text(text('summary'))[:300]}")
    version = parse_version(text("id").rpartition("v")[2])
    times = {version: parse_time(text("updated")), 1: parse_time(text("published"))}
    comments = entry.findtext(f"{_ARXIV}comment", "")
    return PaperRecord(
        arxiv_id=parse_arxiv_id(text("id")),
        title=text("title"),
        abstract=text("summary"),
        submitted_at=times[1],
        authors=", ".join(name.text or "" for name in entry.iterfind(f"{_ATOM}author/{_ATOM}name")),
        comments=comments,
        categories=" ".join(tag.get("term", "") for tag in entry.iterfind(f"{_ATOM}category")),
        version=version,
        versions=iso_times(times),
        withdrawn=says_withdrawn(text("summary"), comments),
    )
