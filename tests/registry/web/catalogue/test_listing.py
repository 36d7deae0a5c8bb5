import re
from html import unescape
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from matching.catalogue import embedder
from matching.engine.embedding import MINILM, ModelUnavailable
from registry.operations.redaction import redact
from registry.web.catalogue import sitemaps
from tests.matching.catalogue.support import (
    ABOUT_KILNS,
    KILNS,
    WHALES,
    embed,
    register,
    register_run,
    seal,
    twins,
    verdict,
)


def listed(response):
    assert response.status_code == 200
    return re.findall(r'<h3><a href="/dreams/(\w+)/"', response.text)


def link(response, text):
    return unescape(re.search(rf'href="([^"]*)"[^>]*>(<span[^/]*/span>)?{text}', response.text)[1])


def test_the_page_folds_and_the_api_only_when_asked(owner, client):
    original, copy = register(owner, **KILNS), register(owner, "Kilns again.")
    twins(original, copy)
    page, both = client.get("/dreams/"), [copy.public_id, original.public_id]
    assert listed(page) == [original.public_id] and "+1 near-duplicate" in page.text
    assert listed(client.get(link(page, "Show near-duplicates"))) == both
    assert listed(client.get(f"/dreams/?idea={original.public_id}")) == both
    assert listed(client.get(f"/dreams/?q={' '.join(both)}")) == both
    for query, expected in (("", both), ("q=kiln&sort=newest", both), ("fold=1", both[1:])):
        assert [item["id"] for item in owner.get(f"dreams?{query}").json()["items"]] == expected
    redact(original.public_id, "legal")
    assert listed(client.get(f"/dreams/?idea={original.public_id}")) == []


def test_the_form_keeps_a_search_and_each_filter_can_be_removed(owner, client):
    near, far = register(owner, **KILNS, arm="near"), register(owner, "Kilns, far.", arm="far")
    page = client.get("/dreams/?q=kiln&field=&outcome=&arm=near&sealed=0&since=2020-01-02")
    assert listed(page) == [near.public_id]
    assert 'name="sealed" value="0"' in page.text and 'value="2020-01-02"' in page.text
    assert link(page, "arm: near") == "/dreams/?q=kiln&sealed=0&since=2020-01-02"
    assert far.public_id in listed(client.get(link(page, "arm: near")))
    assert "by=meaning" in link(client.get("/dreams/?q=ovens"), "Search by meaning")
    assert "since: " in client.get("/dreams/?since=soon").text
    assert owner.get("dreams?outcome=best").status_code == 422


def test_a_search_stays_text(db, client):
    names = ("q", "field", "generator", "registrant", "run")
    assert "<b>" not in client.get("/dreams/", dict.fromkeys(names, '"><b>')).text


def test_words_stand_in_for_meaning_and_the_page_says_so(owner, client, monkeypatch):
    dream = register(owner, **KILNS)

    def check_falls_back():
        page = client.get("/dreams/?q=kiln&by=meaning")
        assert listed(page) == [dream.public_id] and "unavailable" in page.text
        assert owner.get("dreams?q=kiln&by=meaning")["Searched-By"] == "words"

    check_falls_back()
    embed()
    page = client.get("/dreams/", {"q": ABOUT_KILNS, "by": "meaning"})
    assert listed(page) == [dream.public_id] and "unavailable" not in page.text
    assert owner.get("dreams?q=kiln&by=meaning")["Searched-By"] == "meaning"

    def fail(texts):
        raise ModelUnavailable("no network")

    monkeypatch.setattr(embedder, "_loader", embedder._Loader())
    monkeypatch.setattr(MINILM, "embed", fail)
    check_falls_back()


def test_a_random_dream_can_be_read_and_fits_the_filters(owner, client):
    assert client.get("/dreams/random/").url == "/dreams/"
    seal(owner, KILNS)
    register(owner, "A control.", control=True)
    near, far = register(owner, **WHALES, arm="near"), register(owner, "Far.", arm="far")
    drawn = {client.get("/dreams/random/").url for _ in range(40)}
    assert drawn == {near.get_absolute_url(), far.get_absolute_url()}
    assert client.get("/dreams/random/?arm=far").url == far.get_absolute_url()
    assert client.get("/dreams/random/?arm=none").url == "/dreams/?arm=none"


@pytest.mark.parametrize("query", ["", "q=kiln", "q=kiln&by=meaning", "open=1", "outcome=hit"])
def test_a_list_makes_no_more_queries_for_more_dreams(owner, client, query):
    counts = []
    for batch in range(2):
        texts = [{"connection": f"Kilns cool {batch} {n}"} for n in range(4 + 8 * batch)]
        dreams = register_run(owner, texts)
        for hit, copy in zip(dreams[::4], dreams[1::4], strict=True):
            verdict(hit)
            twins(hit, copy)
        embed()
        with CaptureQueriesContext(connection) as queries:
            assert listed(client.get(f"/dreams/?{query}"))
        counts.append(len(queries))
    assert counts[0] == counts[1]


def locations(client, path):
    root = ElementTree.fromstring(client.get(path).content)
    found = [element.text for element in root.iterfind("*/{*}loc")]
    return root.tag.partition("}")[2], [re.sub("^https?://[^/]+", "", url) for url in found]


def test_the_sitemap_holds_readable_dreams_and_hits_and_grows_an_index(owner, client, monkeypatch):
    hit, gone, *others = register_run(owner, [{"connection": f"Idea {n}"} for n in range(5)])
    sealed, _ = seal(owner, KILNS)
    arxiv_id = verdict(hit).pair.paper.arxiv_id
    redact(gone.public_id, "legal")
    kind, paths = locations(client, "/sitemap.xml")
    wanted = {f"/hits/{hit.public_id}/{arxiv_id}/", *(d.get_absolute_url() for d in (hit, *others))}
    assert kind == "urlset" and {path for path in paths if "/drm" in path} == wanted
    assert all(client.get(path).status_code == 200 for path in paths if path not in wanted)
    monkeypatch.setattr(sitemaps, "ENTRIES_A_SECTION", 3)
    kind, sections = locations(client, "/sitemap.xml")
    assert (kind, len(sections)) == ("sitemapindex", sealed.pk // 3 + 1)
    assert sorted(path for one in sections for path in locations(client, one)[1]) == sorted(paths)
    assert client.get(f"/sitemap-{len(sections)}.xml").status_code == 404
    assert re.search(r"^Sitemap: http.*/sitemap\.xml$", client.get("/robots.txt").text, re.M)
