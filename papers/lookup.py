"""Fetching one paper that somebody names, whatever its category or age."""

from common.errors import RegistryError
from common.http import Unreachable
from papers.listing import Rejected, ask_page
from papers.models import Paper
from papers.records import parse_arxiv_id, without_subject
from papers.store import mark_deleted, store_papers


class UnknownPaper(RegistryError):
    """arXiv has no such paper."""


def fetch_paper(arxiv_id: str) -> Paper:
    """Ask arXiv for the paper's present state and store it. Raises UnknownPaper or Unreachable."""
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
        mark_deleted([arxiv_id])
        raise UnknownPaper(f"arXiv has deleted the paper {arxiv_id}")
    records = [record for record in page.records if record.arxiv_id == arxiv_id]
    if not records:
        raise Unreachable(f"arXiv gave no readable record of {arxiv_id}")
    store_papers(records)
    return Paper.objects.get(arxiv_id=arxiv_id)
