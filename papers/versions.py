"""The text of one version of a paper."""

from dataclasses import dataclass, replace
from datetime import datetime

from common.http import Unreachable
from papers.formats.atom import parse_feed
from papers.models import Paper, PaperVersion
from papers.pacing import ATOM, ask
from papers.records import without_subject
from papers.store import store_papers


@dataclass(frozen=True)
class VersionText:
    title: str
    abstract: str
    comments: str
    submitted_at: datetime


def version_date(paper: Paper, version: int) -> datetime:
    """With no time of its own a version takes that of v1, which can only shorten a lead."""
    known = paper.versions.get(str(version)) if version > 1 else None
    return datetime.fromisoformat(known) if known else paper.submitted_at


def version_text(paper: Paper, version: int) -> VersionText | None:
    """From what is held. It never calls arXiv."""
    text: Paper | PaperVersion | None = paper
    if version != paper.version:
        text = paper.other_versions.filter(version=version).first()
    if text is None:
        return None
    return VersionText(text.title, text.abstract, text.comments, version_date(paper, version))


def fetch_version(paper: Paper, version: int) -> VersionText:
    """From what is held, or else from the Atom API. Raises Unreachable if it cannot be had.

    arXiv's answer can correct a listed date, so `paper` is read again from the database.
    """
    if text := version_text(paper, version):
        return text
    arxiv_id = without_subject(paper.arxiv_id)
    name = f"{arxiv_id}v{version}"
    reply = ask(ATOM, params={"id_list": name}, max_bytes=4 << 20)
    if reply.status != 200:
        raise Unreachable(f"{ATOM.url} answered HTTP {reply.status} when asked for {name}")
    try:
        records = parse_feed(reply.body)
    except ValueError as error:
        raise Unreachable(f"the reply of {ATOM.url} for {name} is of no use: {error}") from None
    store_papers(
        replace(record, arxiv_id=paper.arxiv_id)
        for record in records
        if (record.arxiv_id, record.version) == (arxiv_id, version) and record.abstract
    )
    paper.refresh_from_db()
    if text := version_text(paper, version):
        return text
    # Not final: the API sometimes answers with an empty page.
    raise Unreachable(f"{ATOM.url} did not give {name}")
