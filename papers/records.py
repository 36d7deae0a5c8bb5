"""One paper as a source states it, and the rules for ids, text and times that all sources share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import unquote

_ID = re.compile(
    r"(?:(?:https?://)?(?:[a-z]+\.)?arxiv\.org/(?:abs|pdf|html)/|(?:oai:arxiv\.org|arxiv): ?)?"
    r"(?:(?P<new>\d{4}\.\d{4,5})"
    r"|(?P<archive>[a-z]+(?:-[a-z]+)?)(?P<subject>\.[a-z]{2})?/(?P<number>\d{7}))"
    r"(?:v\d{1,4})?(?:\.pdf)?/?(?:[?#]\S*)?",
    re.ASCII | re.IGNORECASE,
)
# What PostgreSQL or XML 1.0 cannot hold, colour codes, and the controls that are not white space.
_UNFIT = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]"
)
_WITHDRAWAL = re.compile(
    r"^\W*(?:arxiv admin note:\s*)?"
    r"(?:(?:(?:this|the)\s+)?(?:paper|article|manuscript|submission|preprint|work|draft|version)\s+"
    r"(?:(?:has been|is being|is|was)\s+)?(?:temporarily\s+)?(?:withdrawn|retracted)\b"
    r"(?!\s+from\s+(?!arxiv))"  # Leaving a conference is not leaving arXiv.
    r"|withdrawn\s*(?:$|[.,:;]|by\b|due\b|because\b))",
    re.IGNORECASE,
)
_FIRST_YEAR = 1980


@dataclass(frozen=True)
class PaperRecord:
    """Its text is cleaned on construction, so no source can pass a control character on."""

    arxiv_id: str
    title: str
    abstract: str
    submitted_at: datetime
    authors: str = ""
    comments: str = ""
    categories: str = ""
    date_basis: str = "v1"
    version: int = 1
    # ISO times by version number, as in `Paper.versions`: {"1": "2017-06-12T17:57:34+00:00"}.
    versions: Mapping[str, str] = field(default_factory=dict)
    withdrawn: bool = False

    def __post_init__(self) -> None:
        for name in ("title", "abstract", "authors", "comments", "categories"):
            object.__setattr__(self, name, clean_text(getattr(self, name)))


def parse_arxiv_id(text: str) -> str:
    """The bare id in an id, a versioned id or an arxiv.org address."""
    found = _ID.fullmatch(unquote(text.strip()))
    if not found:
        raise ValueError(f"{text[:60]!r} is not an arXiv id such as 1706.03762 or hep-th/9711200")
    if found["new"]:
        return found["new"]
    return f"{found['archive'].lower()}{(found['subject'] or '').upper()}/{found['number']}"


def without_subject(arxiv_id: str) -> str:
    """arXiv's services know math.GT/0309136 as math/0309136."""
    return re.sub(r"\.[A-Z]{2}/", "/", arxiv_id)


def clean_text(text: str) -> str:
    """One line with no control characters. TeX stays raw: a converter stops at a bare %."""
    return " ".join(_UNFIT.sub("", text).split())


def parse_time(text: str) -> datetime:
    """An RFC 2822 or ISO 8601 time, in UTC. One that names no zone is taken as UTC."""
    text = text.strip()
    try:
        iso = text[:4].isdigit()
        moment = datetime.fromisoformat(text) if iso else parsedate_to_datetime(text)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError, IndexError):
        moment = None
    if moment is None or not _FIRST_YEAR <= moment.year < 9000:
        raise ValueError(f"{text[:60]!r} is not a time such as 'Mon, 12 Jun 2017 17:57:34 GMT'")
    return moment


def parse_version(text: str) -> int:
    found = re.fullmatch(r"[vV]?([1-9][0-9]{0,3})", text.strip())
    if not found:
        raise ValueError(f"{text[:60]!r} is not a version such as v1")
    return int(found[1])


def iso_times(times: Mapping[int, datetime]) -> dict[str, str]:
    return {str(number): moment.isoformat() for number, moment in sorted(times.items())}


def says_withdrawn(abstract: str, comments: str) -> bool:
    """For sources without arXiv's own flag: does the text open with a withdrawal notice?"""
    return any(_WITHDRAWAL.match(text.strip()) for text in (abstract, comments))


def is_notice(abstract: str) -> bool:
    """Whether a withdrawn version's abstract is about the withdrawal, and not the paper."""
    return len(abstract) < 100 or bool(re.search("withdr|retract", abstract, re.IGNORECASE))
