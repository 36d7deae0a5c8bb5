import pytest

from matching.matcher import MOST_DREAMS_ADOPTED
from matching.mentions import REGISTRY, find_mentions
from matching.review.answering import case_of
from matching.review.disputes import open_dispute
from matching.review.queue import next_pair
from tests.matching.examples import GALAXIES, ON_CACHES, RESTATES_ANTS, SOURDOUGH
from tests.matching.world import logged, review
from tests.standins.arxiv import make_pdf

ID, ADOPTED = "drmfiabc234defgh", "adopted_from_registry"


@pytest.mark.parametrize(
    "written",
    [
        ID,
        ID.upper(),
        f"111{ID}",
        f"{ID}3",
        f"https://dreams.example/dreams/{ID}/",
        "drmfiab-\nc234defgh",
        "dr-\r\n  mfiabc234defgh",
        "drmfiabc\n234defgh",
        "drmfiabc 234defgh",
        "drmfiab- c234defgh",
        "drm\u00adfiabc\u200b234defgh",
        "drm\ufb01abc234defgh",
    ],
)
def test_an_id_survives_typesetting(written):
    [(found, sentence)] = find_mentions(
        f"Caches matter. We follow {written} here. It works."
    ).items()
    assert found == ID
    assert sentence.startswith("We follow") and sentence.endswith("here.")


@pytest.mark.parametrize("text", [ID[:-1], f"{ID}x", f"x{ID}", "DRM is a lock on all media"])
def test_other_words_are_no_id(text):
    assert not find_mentions(text)


@pytest.mark.parametrize(
    ("text", "named"),
    [("See www.dreams.\nexample/", True), ("daydreams.example", False), ("dreams.examples", False)],
)
def test_the_registry_is_known_by_its_whole_name(text, named):
    assert (REGISTRY in find_mentions(text, (), "dreams.example")) == named


def test_a_link_is_shown_without_what_a_database_cannot_hold():
    assert find_mentions("", [f"https://x.example/\0\ud800/{ID}"])[ID].isprintable()


@pytest.mark.parametrize("place", ["abstract", "comments", "HTML", "link", "PDF", "PDF link"])
def test_a_citation_anywhere_is_an_adoption(world, place):
    dream = world.dream()
    name, (title, abstract) = dream.public_id, ON_CACHES
    url = f"https://dreams.example/dreams/{name}/"
    where = {
        "abstract": {"text": (title, f"{abstract} We follow {name.upper()}.")},
        "comments": {"comments": f"9 pages. We follow {url}"},
        "HTML": {"html": f"<p>We follow <em>{name}</em>.</p>"},
        "link": {"html": f'<p>We follow <a href="{url}">a dream</a>.</p>'},
        "PDF": {"html": None, "pdf": f"We follow {name[:7]}-\n{name[7:]} closely."},
        "PDF link": {"html": None, "pdf": make_pdf("We follow a dream.", [url])},
    }
    hit = world.standing(world.matched(**{"text": ON_CACHES, "dream": dream} | where[place]))
    assert (hit.outcome, hit.lead_days) == (ADOPTED, 30)
    citation = hit.evidence["citation"]
    assert citation["sentence"].startswith("A link to" if "link" in place else "We follow")
    assert place.replace("PDF link", "PDF").replace("link", "HTML") in citation["place"]


def test_a_citation_in_reach_is_never_first_logged_as_a_discovery(world):
    dream = world.dream()
    world.matched(RESTATES_ANTS, dream=dream, html=f"<p>We follow {dream.public_id}.</p>")
    assert [entry.facts["cites"] for entry in logged()] == [True]


def test_a_citation_found_later_supersedes_a_discovery(world):
    dream = world.dream()
    pair = world.matched(RESTATES_ANTS, dream=dream)
    assert world.standing(pair).outcome == "independent_discovery"
    world.revise(pair.paper.arxiv_id, RESTATES_ANTS, 90, html=None, pdf=f"From {dream.public_id}.")
    assert not world.standing(pair).full_text_checked
    world.match(scheduled=True)
    assert (world.standing(pair).outcome, world.standing(pair).lead_days) == (ADOPTED, 30)
    first, second = logged()
    assert second.facts["supersedes"] == first.id


def test_a_citation_that_a_revision_removed_still_counts(world):
    dream = world.dream()
    arxiv_id = world.publish(RESTATES_ANTS, comments=f"We follow {dream.public_id}.")
    paper = world.revise(arxiv_id, RESTATES_ANTS, 60, comments="Accepted.")
    world.match()
    assert world.hits() == {(dream, paper, ADOPTED)}


def test_a_citation_after_a_review_loses_the_reviewed_basis(world, reviewer):
    pair = world.matched(RESTATES_ANTS)
    review(pair, reviewer)
    world.revise(pair.paper.arxiv_id, RESTATES_ANTS, 90, comments=f"See {pair.dream.public_id}.")
    world.match()
    assert (world.standing(pair).outcome, world.standing(pair).basis) == (ADOPTED, "machine")
    assert next_pair(reviewer) == pair
    review(pair, reviewer, cites=False)
    world.match()
    hit = world.standing(pair)
    assert (hit.outcome, hit.basis) == ("independent_discovery", "reviewed")
    assert next_pair(reviewer) is None


def test_a_paper_that_lists_many_dreams_goes_to_review(world, reviewer):
    dreams = [
        world.dream({"connection": f"{SOURDOUGH['connection']} In town {n}."}, control=bool(n))
        for n in range(MOST_DREAMS_ADOPTED + 1)
    ]
    paper = world.paper(GALAXIES, comments=", ".join(dream.public_id for dream in dreams))
    world.match()
    assert {world.standing(dream, paper).outcome for dream in dreams} == {"candidate"}
    assert not logged() and next_pair(reviewer).paper == paper
    review(dreams[0].pairs.get(), reviewer, cites=True)
    world.match()
    assert world.hits() == {(dreams[0], paper, ADOPTED)}


def test_the_registrys_address_is_put_to_the_reviewer_of_a_candidate(world, reviewer, settings):
    settings.REGISTRY_URL = "https://dreams.example"
    pair = world.candidate(comments="We browsed dreams.example for ideas.")
    assert case_of(pair).citation == "We browsed dreams.example for ideas."
    review(pair, reviewer, cites=False)
    world.match()
    assert world.standing(pair).outcome == "independent_discovery"
    # That answer was about the address, and does not cover a citation of the dream itself.
    world.revise(pair.paper.arxiv_id, ON_CACHES, 90, comments=f"From {pair.dream.public_id}.")
    world.match()
    assert world.standing(pair).outcome == ADOPTED


def test_a_mention_of_a_sealed_dream_waits_and_is_no_adoption(world):
    dream = world.sealed()
    paper = world.paper(RESTATES_ANTS, comments=f"We follow {dream.public_id}.")
    world.match()
    assert not paper.pairs.exists()
    world.reveal(dream)
    dream.revealed_at = world.day(31)
    dream.save()
    world.match()
    assert world.standing(dream, paper).outcome == "candidate"


@pytest.mark.parametrize("held", [False, True])
def test_a_reported_paper_is_fetched_afresh_and_searched(world, outsider, held):
    dream = world.dream(SOURDOUGH)
    arxiv_id = world.paper(GALAXIES).arxiv_id if held else world.publish(GALAXIES)
    world.arxiv.revise(arxiv_id, GALAXIES[1], world.day(40), html=None, pdf=dream.public_id)
    open_dispute(outsider.user, dream, "It cites this.", paper=f"arxiv.org/abs/{arxiv_id}v2")
    # The first turn fetches it, and the second matches it.
    world.match(scheduled=True)
    world.match(scheduled=True)
    assert [(hit[1].arxiv_id, hit[2]) for hit in world.hits()] == [(arxiv_id, ADOPTED)]


def test_full_texts_are_asked_for_once_and_only_where_they_could_cite(world):
    world.dream()
    world.paper(ON_CACHES, day=-50)
    world.paper(GALAXIES)
    loose, missing = world.paper(ON_CACHES), world.paper(RESTATES_ANTS, html=None)
    tries = [f"/html/{missing.arxiv_id}v1", f"/pdf/{missing.arxiv_id}v1"]

    def asked():
        return [request.path for request in world.arxiv.requests if request.path != "/oai"]

    world.match()
    world.match(scheduled=True)
    assert asked() == [*tries, f"/html/{loose.arxiv_id}v1"]
    # By hand, a verdict's missing text is tried again at once.
    world.match()
    assert asked()[3:] == tries


def test_a_citation_that_reports_a_negative_finding_goes_to_review(world, reviewer):
    dream = world.dream()
    abstract = f"{ON_CACHES[1]} We refute the proposal {dream.public_id}: we find no benefit."
    pair = world.matched((ON_CACHES[0], abstract), dream=dream)
    assert (world.standing(pair).outcome, next_pair(reviewer)) == ("candidate", pair)
    review(pair, reviewer, same_mechanism=False, contradicts=True, cites=True)
    world.match()
    assert world.standing(pair).outcome == "refuted"


def test_a_page_that_is_not_the_paper_gives_way_to_the_pdf(world):
    dream = world.dream()
    notice = (200, "<html><body><p>Please verify that you are human.</p></body></html>")
    world.arxiv.override = lambda request: notice if request.path.startswith("/html") else None
    pair = world.matched(RESTATES_ANTS, dream=dream, pdf=f"We follow {dream.public_id}.")
    assert world.standing(pair).outcome == ADOPTED


def test_a_report_has_a_missing_full_text_tried_again(world, outsider):
    pair = world.matched(RESTATES_ANTS, html=None)
    page = (200, f"<article>We follow {pair.dream.public_id}<sup>2</sup>.</article>")
    world.arxiv.override = lambda request: page if request.path.startswith("/html") else None
    world.match(scheduled=True)
    assert world.standing(pair).outcome == "independent_discovery"
    open_dispute(outsider.user, pair.dream, "It cites the dream.", paper=pair.paper.arxiv_id)
    world.match(scheduled=True)
    assert world.standing(pair).outcome == ADOPTED
