import json
from contextlib import suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from papers.formats.atom import parse_feed
from papers.formats.documents import read_html, read_pdf
from papers.formats.kaggle import parse_line
from papers.formats.oai import OaiError, parse_page
from papers.records import clean_text, parse_arxiv_id, parse_time, says_withdrawn
from tests.papers.examples import MAY, row
from tests.standins.arxiv import make_pdf

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["version", "created"]), inner),
    max_leaves=5,
)


@pytest.mark.parametrize(
    ("text", "arxiv_id"),
    [
        (" 1706.03762v7 ", "1706.03762"),
        ("arXiv:0704.0001", "0704.0001"),
        ("https://arxiv.org/pdf/1706.03762v2.pdf", "1706.03762"),
        ("www.arxiv.org/abs/1706.03762?context=cs#top", "1706.03762"),
        ("https://arxiv.org/html/2401.00001v1/", "2401.00001"),
        ("solv-int/9901001v2", "solv-int/9901001"),
        ("http://export.arxiv.org/abs/math.GT/0309136", "math.GT/0309136"),
    ],
)
def test_an_id_is_found_in_each_of_its_spellings(text, arxiv_id):
    assert parse_arxiv_id(text) == arxiv_id


@pytest.mark.parametrize(
    "text", ["", "1706.037", "1706.037621", "../1706.03762", "https://x.example/abs/1706.03762"]
)
def test_other_text_is_no_id(text):
    with pytest.raises(ValueError, match="not an arXiv id"):
        parse_arxiv_id(text)


@given(st.text(st.characters(max_codepoint=0xFFFF)))
def test_clean_text_is_one_line_fit_for_xml(text):
    cleaned = clean_text(text)
    assert clean_text(cleaned) == cleaned
    assert all(" " <= char <= "~" or "\xa0" <= char < "\ufffe" for char in cleaned)
    cleaned.encode()


@pytest.mark.parametrize(
    "text", ["Wed, 1 May 2024 09:30:00 GMT", "2024-05-01T11:30:00+02:00", "2024-05-01 09:30"]
)
def test_times_are_read_as_utc(text):
    assert parse_time(text) == MAY


@given(st.text() | st.datetimes().map(str))
def test_any_time_is_read_or_refused(text):
    with suppress(ValueError):
        assert parse_time(text).tzinfo == UTC


@pytest.mark.parametrize(
    ("text", "withdrawn"),
    [
        ("This paper has been withdrawn", True),
        ("Withdrawn by the authors due to an error", True),
        ("arXiv admin note: This version has been withdrawn", True),
        ("Withdrawn drugs are a rich source of adverse-event data.", False),
        ("This paper was withdrawn from a workshop", False),
        ("We study why a paper is withdrawn.", False),
    ],
)
def test_a_withdrawal_notice_is_told_from_a_paper_about_withdrawal(text, withdrawn):
    assert says_withdrawn(text, "") == withdrawn


@given(st.sampled_from([*row(), "authors", "date_basis", "update_date"]), JSON)
def test_any_value_in_a_line_is_read_or_refused(name, value):
    with suppress(ValueError):
        assert parse_line(json.dumps(row(**{name: value}))).record.title


@given(st.integers(0, 8000), st.integers(0, 300), st.binary(max_size=8))
def test_damaged_replies_are_read_or_refused(shared_data, start, length, noise):
    folder = shared_data / "arxiv" / "responses"
    for parse, body in [
        (parse_page, (folder / "oai/listrecords-arXivRaw-page1-token.xml").read_bytes()),
        (parse_feed, (folder / "atom/id-1706.03762.xml").read_bytes()),
        (read_html, b"<article><p>A <a href='x'>link</a><![CDATA[ ]]></p></article>"),
        (read_pdf, make_pdf("A line", ["https://dreams.example/"])),
    ]:
        cut = start % len(body)
        with suppress(ValueError):
            parse(body[:cut] + noise + body[cut + length :])


def test_the_recorded_snapshot(recorded):
    lines = [
        parse_line(x) for x in recorded("kaggle/snapshot-first-50.jsonl").decode().splitlines()
    ]
    first, modified = lines[0]
    assert len(lines) == 50
    assert (first.arxiv_id, first.version, modified) == ("0704.0001", 2, date(2008, 11, 26))
    assert first.submitted_at == datetime(2007, 4, 2, 19, 18, 42, tzinfo=UTC)
    assert first.title.endswith("at Tevatron and LHC energies")


@pytest.mark.parametrize(
    ("name", "arxiv_id", "day", "version"),
    [
        ("1706.03762", "1706.03762", date(2017, 6, 12), 7),
        ("1207.7214", "1207.7214", date(2012, 7, 31), 2),
        ("hep-th_9711200", "hep-th/9711200", date(1997, 11, 27), 3),
    ],
)
def test_recorded_records_are_dated_by_v1(recorded, name, arxiv_id, day, version):
    [raw] = parse_page(recorded(f"oai/getrecord-arXivRaw-{name}.xml")).records
    [entry] = parse_feed(recorded(f"atom/id-{name}.xml"))
    for paper in (raw, entry):
        assert (paper.arxiv_id, paper.submitted_at.date(), paper.version) == (
            arxiv_id,
            day,
            version,
        )
    assert (raw.title, raw.abstract) == (entry.title, entry.abstract)
    assert entry.versions.items() <= raw.versions.items()


@pytest.mark.parametrize(
    "name",
    [
        "getrecord-arXiv-1706.03762",
        "getrecord-arXiv-1207.7214",
        "getrecord-arXiv-hep-th_9711200",
        "listrecords-arXiv-2017-old-server",
    ],
)
def test_the_format_without_a_v1_time_is_refused(recorded, name):
    with pytest.raises(ValueError, match="no v1 time"):
        parse_page(recorded(f"oai/{name}.xml"))


def test_recorded_pages(recorded):
    first = parse_page(recorded("oai/listrecords-arXivRaw-page1-token.xml"))
    last = parse_page(recorded("oai/listrecords-arXivRaw-page2-last.xml"))
    assert [paper.arxiv_id for paper in first.records][:2] == ["math/9602216", "1907.01743"]
    assert r"cardinal $\lambda > \kappa$" in first.records[0].abstract
    assert first.token.endswith("%26skip%3D3")
    assert (len(last.records), last.token) == (1, "")


def test_recorded_errors(recorded):
    assert parse_page(recorded("oai/error-noRecordsMatch.xml")).records == []
    with pytest.raises(OaiError, match="badResumptionToken"):
        parse_page(recorded("oai/error-badResumptionToken.xml"))
    assert (
        parse_feed(recorded("atom/empty.xml")) == parse_feed(recorded("atom/id-unknown.xml")) == []
    )
    for name in ("error-bad-id-http400", "error-bad-start"):
        with pytest.raises(ValueError, match="an error"):
            parse_feed(recorded(f"atom/{name}.xml"))


def test_recorded_feeds(recorded):
    assert len(parse_feed(recorded("atom/search-10.xml"))) == 10
    [paper] = parse_feed(recorded("atom/id-2104.12255v1.xml"))
    assert (paper.title, paper.version) == ("0", 1)


@pytest.mark.parametrize("parse", [parse_page, parse_feed])
@pytest.mark.parametrize(
    "name", ["rss/cs.CL.xml", "web/abs-0902.4054-withdrawn.html", "web/rate-exceeded.txt"]
)
def test_what_we_never_ask_for_is_not_mistaken_for_an_empty_list(recorded, parse, name):
    with pytest.raises(ValueError, match=r"^not "):
        parse(recorded(name))


def test_the_recorded_full_text_is_the_article_alone(recorded):
    text = read_html(recorded("web/html-2401.00001v1.html")).text
    assert "Sector Rotation by Factor Model and Fundamental Analysis" in text
    assert "&P500 GICS Indices" in text
    assert "Report GitHub Issue" not in text
