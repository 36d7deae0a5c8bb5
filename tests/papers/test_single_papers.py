"""Fetching one paper, one version, or one full text."""

import pytest

from common.http import Unreachable
from papers import fulltext
from papers.coverage import spans
from papers.fulltext import FullText, NoFullText, fetch_full_text, seconds_until_full_text
from papers.lookup import UnknownPaper, fetch_paper
from papers.models import Paper
from papers.store import store_papers
from papers.versions import VersionText, fetch_version, version_text
from tests.papers.examples import JUNE, MAY, record
from tests.standins.arxiv import make_pdf

ID = "2405.00001"
LINK = "https://dreams.example/dreams/drmabcdefghijklm/"


def test_a_reported_paper_is_fetched_whatever_its_field(arxiv):
    arxiv.add("math/0309136", "Knots", "On knots.", MAY, categories="math.GT")
    assert fetch_paper("https://arxiv.org/abs/math.GT/0309136v1").title == "Knots"
    assert spans() == []


@pytest.mark.parametrize("name", [ID, "2405.00002", "nonsense"])
def test_an_unknown_or_deleted_paper(arxiv, name):
    arxiv.add(ID, "A", "First.", MAY)
    arxiv.delete(ID)
    with pytest.raises(UnknownPaper):
        fetch_paper(name)


def test_an_earlier_version_is_fetched_once(arxiv):
    arxiv.add(ID, "A", "First.", MAY, comments="9 pages")
    arxiv.revise(ID, "Second.", JUNE, title="B", comments="")
    paper = fetch_paper(ID)
    change = paper.change
    assert version_text(paper, 1) is None
    for _ in range(2):
        assert fetch_version(paper, 1) == VersionText("A", "First.", "9 pages", MAY)
    assert len(arxiv.requests) == 2
    assert Paper.objects.values_list("abstract", "change").get() == ("Second.", change)


@pytest.mark.parametrize(
    ("status", "name"),
    [
        (200, "id-unknown"),
        (400, "error-bad-id-http400"),
        (200, "error-bad-start"),
        (200, "id-1706.03762"),
    ],
)
def test_a_reply_without_the_version_asked_for_is_not_taken_for_it(arxiv, recorded, status, name):
    store_papers([record("1706.03762", version=7)])
    arxiv.override = lambda _: (status, recorded(f"atom/{name}.xml"))
    with pytest.raises(Unreachable):
        fetch_version(Paper.objects.get(), 1)


def test_html_gives_paragraphs_and_link_targets(arxiv):
    html = f"""<nav><a href="/help">Help</a></nav><article><h1>A</h1><script>x()</script>
        <p>From <a href="{LINK}">drm<wbr><i>abc</i></a>\n &amp; more.</p></article><p>Footer</p>"""
    arxiv.add(ID, "A", "First.", MAY, html=html, pdf="Not read")
    assert fetch_full_text(ID, 1) == FullText("html", "A\nFrom drmabc & more.", [LINK])


@pytest.mark.parametrize("html", [None, "", "<p>Conversion to HTML had a Fatal error</p>"])
def test_without_html_the_pdf_is_read_with_its_line_breaks(arxiv, html):
    arxiv.add(ID, "A", "First.", MAY, html=html, pdf=make_pdf("From drmabc-\ndefghijklm.", [LINK]))
    assert fetch_full_text(ID, 1) == FullText("pdf", "From drmabc-\ndefghijklm.", [LINK])


@pytest.mark.parametrize(
    "pdf", [None, "", b"%PDF-1.7 damaged", b"%PDF-" + bytes(9000)], ids=range(4)
)
def test_a_missing_blank_damaged_or_huge_pdf_is_final(arxiv, monkeypatch, pdf):
    monkeypatch.setattr(fulltext, "MAX_BYTES", 5000)
    arxiv.add(ID, "A", "First.", MAY, pdf=pdf)
    with pytest.raises(NoFullText):
        fetch_full_text(ID, 1)


@pytest.mark.parametrize("reply", [(500, ""), (200, "<p>The PDF is being made</p>"), (302, "")])
def test_a_passing_failure_is_not_final(arxiv, reply):
    arxiv.override = lambda request: reply if request.path.startswith("/pdf") else None
    with pytest.raises(Unreachable):
        fetch_full_text(ID, 1)


def test_throttling_tells_the_worker_how_long_to_stay_away(arxiv):
    arxiv.override = lambda _: (429, "", {"Retry-After": "3600"})
    with pytest.raises(Unreachable):
        fetch_full_text(ID, 1)
    assert seconds_until_full_text() > 3000


def test_redirects_are_followed_only_on_the_same_host(arxiv):
    arxiv.add(ID, "A", "First.", MAY, html="<article>Text</article>")

    def redirect_to(base):
        moved = (301, "", {"Location": f"{base}/html/{ID}"})
        arxiv.override = lambda request: moved if request.path.endswith("v1") else None

    redirect_to("")
    assert fetch_full_text(ID, 1).text == "Text"
    redirect_to(arxiv.url.replace("127.0.0.1", "localhost"))
    with pytest.raises(Unreachable, match="another host"):
        fetch_full_text(ID, 1)
