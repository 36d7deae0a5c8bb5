"""arXiv on loopback: OAI-PMH, the Atom API and full text."""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from email.utils import format_datetime
from io import BytesIO
from urllib.parse import parse_qsl, quote, unquote, urlencode
from xml.sax.saxutils import escape

from pypdf import PdfWriter
from pypdf.annotations import Link
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from tests.standins.server import StandIn

XML = {"Content-Type": "text/xml; charset=utf-8"}


@dataclass
class Version:
    title: str
    abstract: str
    at: datetime
    comments: str
    html: str | bytes | None
    pdf: str | bytes | None
    withdrawn: bool = False


@dataclass
class Entry:
    arxiv_id: str
    authors: str
    categories: str
    datestamp: date
    versions: list = field(default_factory=list)
    deleted: bool = False

    @property
    def sets(self):
        specs = []
        for category in self.categories.split():
            archive, _, subject = category.partition(".")
            specs.append(f"{archive}:{archive}:{subject}" if subject else f"physics:{archive}")
        return specs


def today():
    return datetime.now(UTC).date()


class Arxiv(StandIn):
    """A record's datestamp is the day on which it is added or revised, unless one is given.

    `html` is a page. `pdf` is a file's bytes, or text to be set as one. None answers 404.
    """

    def __init__(self, page_size=100):
        super().__init__()
        self.page_size = page_size
        self.entries = {}
        self._token_day = 0

    @property
    def environment(self):
        return {
            "ARXIV_OAI_URL": f"{self.url}/oai",
            "ARXIV_API_URL": f"{self.url}/api/query",
            "ARXIV_TEXT_URL": self.url,
        }

    def add(
        self,
        arxiv_id,
        title,
        abstract,
        submitted_at,
        comments="",
        authors="The Example Collaboration",
        html=None,
        pdf=None,
        categories="cs.LG",
        datestamp=None,
    ):
        first = Version(title, abstract, submitted_at.astimezone(UTC), comments, html, pdf)
        self.entries[arxiv_id] = Entry(arxiv_id, authors, categories, datestamp or today(), [first])

    def revise(self, arxiv_id, abstract, at, *, datestamp=None, withdrawn=False, **changes):
        """Add a version. It keeps the last one's title, comments, html and pdf unless given."""
        entry = self.entries[arxiv_id]
        changes |= {"abstract": abstract, "at": at.astimezone(UTC), "withdrawn": withdrawn}
        entry.versions.append(replace(entry.versions[-1], **changes))
        entry.datestamp = datestamp or today()

    def delete(self, arxiv_id):
        self.entries[arxiv_id].deleted = True
        self.entries[arxiv_id].datestamp = today()

    def expire_tokens(self):
        self._token_day += 1

    def answer(self, request):
        if request.path == "/oai":
            return 200, _envelope(self._oai(request.query)), XML
        if request.path == "/api/query":
            return self._atom(request.query.get("id_list", ""))
        kind, _, name = request.path[1:].partition("/")
        _, _, version = self._find(name)
        if kind == "html" and version and version.html is not None:
            return 200, version.html, {"Content-Type": "text/html; charset=utf-8"}
        if kind == "pdf" and version and version.pdf is not None:
            pdf = make_pdf(version.pdf) if isinstance(version.pdf, str) else version.pdf
            return 200, pdf, {"Content-Type": "application/pdf"}
        return 404, "Not found"

    def _find(self, name):
        arxiv_id, number = re.fullmatch(r"(.*?)(?:v(\d+))?", name).groups()
        entry = self.entries.get(arxiv_id)
        if entry is None or entry.deleted or int(number or 0) > len(entry.versions):
            return None, None, None
        number = int(number or len(entry.versions))
        return entry, number, entry.versions[number - 1]

    def _oai(self, query):
        if query.get("verb") == "GetRecord":
            entry = self.entries.get(query.get("identifier", "").removeprefix("oai:arXiv.org:"))
            if entry is None:
                return _error("idDoesNotExist")
            return f"<GetRecord>{_record(entry)}</GetRecord>"
        if query.get("verb") != "ListRecords":
            return _error("badVerb")
        if "resumptionToken" in query:
            if set(query) != {"verb", "resumptionToken"}:
                return _error("badArgument")
            query = dict(parse_qsl(unquote(query["resumptionToken"])))
            if query.get("day") != str(self._token_day):
                return _error("badResumptionToken")
        elif set(query) - {"verb", "metadataPrefix", "set", "from", "until"}:
            return _error("badArgument")
        if query.get("metadataPrefix") != "arXivRaw":
            return _error("cannotDisseminateFormat")
        return self._list(query)

    def _list(self, query):
        start, until = query.get("from", "0001-01-01"), query.get("until", "9999-12-31")
        if not all(re.fullmatch(r"\d{4}-\d\d-\d\d", day) for day in (start, until)):
            return _error("badArgument")
        prefix = f"{query['set']}:" if "set" in query else ""
        found = [
            entry
            for entry in list(self.entries.values())
            if start <= entry.datestamp.isoformat() <= until
            and any(f"{spec}:".startswith(prefix) for spec in entry.sets)
        ]
        if not found:
            return _error("noRecordsMatch")
        skip = int(query.get("skip", 0))
        end = skip + self.page_size
        body = "".join(map(_record, found[skip:end]))
        if end < len(found):
            token = quote(urlencode({**query, "skip": end, "day": self._token_day}))
            body += f"<resumptionToken>{token}</resumptionToken>"
        elif skip:
            body += "<resumptionToken/>"
        return f"<ListRecords>{body}</ListRecords>"

    def _atom(self, name):
        entry, number, version = self._find(name)
        body = ""
        if version:
            body = f"""<entry><id>http://arxiv.org/abs/{entry.arxiv_id}v{number}</id>
                <title>{escape(version.title)}</title><summary>{escape(version.abstract)}</summary>
                <published>{entry.versions[0].at:%Y-%m-%dT%H:%M:%SZ}</published>
                <updated>{version.at:%Y-%m-%dT%H:%M:%SZ}</updated>
                <arxiv:comment>{escape(version.comments)}</arxiv:comment>
                {"".join(f'<category term="{term}"/>' for term in entry.categories.split())}
                <author><name>{escape(entry.authors)}</name></author></entry>"""
        spaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"'
        return 200, f"<feed {spaces}>{body}</feed>", {"Content-Type": "application/atom+xml"}


def _envelope(body):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
        <OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">
        <responseDate>{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}</responseDate>{body}</OAI-PMH>"""


def _error(code):
    return f'<error code="{code}">The request gave {code}.</error>'


def _record(entry):
    header = f"<identifier>oai:arXiv.org:{entry.arxiv_id}</identifier>"
    header += f"<datestamp>{entry.datestamp}</datestamp>"
    header += "".join(f"<setSpec>{spec}</setSpec>" for spec in entry.sets)
    if entry.deleted:
        return f'<record><header status="deleted">{header}</header></record>'
    versions = "".join(
        f'<version version="v{number}"><date>{format_datetime(version.at, usegmt=True)}</date>'
        f"<source_type>{'I' if version.withdrawn else 'D'}</source_type></version>"
        for number, version in enumerate(entry.versions, 1)
    )
    latest = entry.versions[-1]
    return f"""<record><header>{header}</header><metadata>
        <arXivRaw xmlns="http://arxiv.org/OAI/arXivRaw/"><id>{entry.arxiv_id}</id>{versions}
        <title>{escape(latest.title)}</title><authors>{escape(entry.authors)}</authors>
        <categories>{entry.categories}</categories><comments>{escape(latest.comments)}</comments>
        <abstract>{escape(latest.abstract)}</abstract></arXivRaw></metadata></record>"""


def make_pdf(text, links=()):
    """A one-page PDF with these lines of Latin-1 text and these link annotations."""

    def dictionary(**items):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in items.items()})

    writer = PdfWriter()
    page = writer.add_blank_page(612, 792)
    names = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica"}
    font = dictionary(**{key: NameObject(value) for key, value in names.items()})
    page[NameObject("/Resources")] = dictionary(Font=dictionary(F1=font))
    shown = " ".join(f"<{line.encode('latin-1').hex()}> Tj T*" for line in text.splitlines())
    content = StreamObject()
    content.set_data(f"BT /F1 10 Tf 14 TL 72 720 Td {shown} ET".encode())
    page.replace_contents(content)
    for link in links:
        writer.add_annotation(0, Link(rect=(72, 700, 200, 712), url=link))
    file = BytesIO()
    writer.write(file)
    return file.getvalue()
