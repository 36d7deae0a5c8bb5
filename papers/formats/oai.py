"""OAI-PMH replies to ListRecords and GetRecord, in the arXivRaw format."""

from dataclasses import dataclass, field
from datetime import datetime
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

_OAI = "{http://www.openarchives.org/OAI/2.0/}"
_RAW = "{http://arxiv.org/OAI/arXivRaw/}"


class OaiError(ValueError):
    """An error that the server reports, with HTTP 200."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(clean_text(f"{code}: {message}")[:300])
        self.code = code


@dataclass(frozen=True)
class Page:
    answered_at: datetime
    # Empty on the last page.
    token: str = ""
    records: list[PaperRecord] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    # One message for each record that could not be read.
    problems: list[str] = field(default_factory=list)


def parse_page(body: bytes) -> Page:
    """Raises ValueError if the reply as a whole is of no use."""
    root = parse_xml(body, f"{_OAI}OAI-PMH", "OAI-PMH")
    errors = root.findall(f"{_OAI}error")
    for error in errors:
        if error.get("code") != "noRecordsMatch":
            raise OaiError(error.get("code", "error"), error.text or "")
    answered_at = parse_time(root.findtext(f"{_OAI}responseDate", ""))
    if errors:
        return Page(answered_at)
    if root.find(f"{_OAI}ListRecords") is None and root.find(f"{_OAI}GetRecord") is None:
        raise ValueError("an OAI-PMH reply with neither records nor an error")

    page = Page(answered_at, root.findtext(f"*/{_OAI}resumptionToken", "").strip())
    for record in root.iterfind(f"*/{_OAI}record"):
        identifier = record.findtext(f"{_OAI}header/{_OAI}identifier", "")
        metadata = record.find(f"{_OAI}metadata/*")
        if metadata is not None and metadata.tag != f"{_RAW}arXivRaw":
            # The `arXiv` format's <created> is the day of the latest version.
            raise ValueError("records that are not in the arXivRaw format, so have no v1 time")
        try:
            if record.find(f"{_OAI}header[@status='deleted']") is not None:
                page.deleted.append(parse_arxiv_id(identifier))
            elif metadata is None:
                raise ValueError("it has no metadata")
            else:
                page.records.append(_record(metadata))
        except ValueError as problem:
            page.problems.append(f"{clean_text(identifier)[:60]}: {problem}")
    return page


def _record(raw: Element) -> PaperRecord:
    def text(name: str) -> str:
        return raw.findtext(_RAW + name, "")

    versions = {parse_version(v.get("version", "")): v for v in raw.iterfind(f"{_RAW}version")}
    if 1 not in versions:
        raise ValueError("it has no v1")
    times = {number: parse_time(v.findtext(f"{_RAW}date", "")) for number, v in versions.items()}
    latest = max(versions)
    flagged = "I" in versions[latest].findtext(f"{_RAW}source_type", "")
    record = PaperRecord(
        arxiv_id=parse_arxiv_id(text("id")),
        title=text("title"),
        abstract=text("abstract"),
        submitted_at=times[1],
        authors=text("authors"),
        comments=text("comments"),
        categories=text("categories"),
        version=latest,
        versions=iso_times(times),
        withdrawn=flagged or says_withdrawn(text("abstract"), ""),
    )
    if not record.withdrawn and not (record.title and record.abstract):
        raise ValueError("it has no title or no abstract")
    return record
