"""Fetching one paper that somebody names, whatever its category or age."""

from common.errors import RegistryError
from common.http import Unreachable
from papers.listing import Rejected, ask_page
from papers.models import Paper
from papers.records import PaperRecord, parse_arxiv_id, without_subject
from papers.store import mark_deleted, store_papers


class UnknownPaper(RegistryError):
    """arXiv has no such paper."""


class DeletedPaper(UnknownPaper):
    def __init__(self, arxiv_id: str) -> None:
        super().__init__(f"arXiv has deleted the paper {arxiv_id}")
        self.arxiv_id = arxiv_id


def fetch_paper(arxiv_id: str) -> Paper:
    """Ask arXiv for the paper's present state and store it. Raises UnknownPaper or Unreachable."""
    try:
        record = ask_paper(arxiv_id)
    except DeletedPaper as deleted:
        mark_deleted([deleted.arxiv_id])
        raise
    store_papers([record])
    return Paper.objects.get(arxiv_id=record.arxiv_id)


def ask_paper(arxiv_id: str) -> PaperRecord:
    """The same, but nothing is stored."""
    try:
        arxiv_id = without_subject(parse_arxiv_id(arxiv_id))
    except ValueError as error:
        raise UnknownPaper(str(error)) from None
    identifier = f"oai:arXiv.org:{arxiv_id}"
    try:
        page = ask_page(
            {"verb": "GetRecord", "metadataPrefix": "arXivRaw", "identifier": identifier}
        )
    except Rejected as error:
        if error.code == "idDoesNotExist":
            raise UnknownPaper(f"arXiv has no paper {arxiv_id}") from None
        raise
    if arxiv_id in page.deleted:
        raise DeletedPaper(arxiv_id)
    records = [record for record in page.records if record.arxiv_id == arxiv_id]
    if not records:
        raise Unreachable(f"arXiv gave no readable record of {arxiv_id}")
    return records[-1]
