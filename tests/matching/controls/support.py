"""Five dreams about caches, which are one research area and five ideas."""

from matching import retrieval
from matching.controls.jobs import match_controls
from matching.controls.models import Decoy, DecoyPair
from matching.controls.standins import as_pair, loaded
from matching.review.answering import Review, case_of, submit_review
from papers.coverage import Span, record_span
from scores.gathering import gather
from tests.matching.examples import ANTS
from timestamps.publishing import checkpoint


def _dream(*texts):
    """The shared words keep every two of them well inside one area."""
    dream = dict(zip(ANTS, texts, strict=True))
    dream["title"] = f"Web cache eviction: {dream['title'].lower()}"
    dream["testable_implication"] += " On content delivery traces it should beat LRU."
    return dream


CACHES = [
    ANTS,
    _dream(
        "Auctions for cache space",
        "Markets ration scarce goods by price. A web cache could auction its memory.",
        "Every origin server gets a budget of tokens and bids for slots in a second-price "
        "auction each minute. The cache evicts objects whose bids fall below the clearing price.",
        "Tenants of a shared web cache should see fairer hit ratios than under static partitions.",
    ),
    _dream(
        "Sleep for web caches",
        "Brains consolidate memories at night. A web cache could replay its day while idle.",
        "During quiet hours the cache replays a compressed trace of yesterday's requests, and "
        "promotes objects that recur in bursts from flash storage into a protected tier of memory.",
        "The morning's cache miss rate on a news site should fall by a tenth.",
    ),
    _dream(
        "An immune system against cache pollution",
        "Antibodies learn what is foreign. A web cache could learn which requests are scans.",
        "Small Bloom filters mutate and clone themselves whenever they recognise objects "
        "that are fetched only once, and the cache refuses to admit what a mature filter flags.",
        "A crawler should no longer flush popular objects out of a proxy cache.",
    ),
    _dream(
        "Controlled burns in a cache",
        "Foresters burn undergrowth to prevent wildfire. A web cache could expire objects early.",
        "The cache groups objects by expiry time and refreshes a random strip of each cohort "
        "ahead of schedule, leaving firebreaks so that no stampede of misses can reach the origin.",
        "Peak load on the origin server behind an edge cache should halve after a restart.",
    ),
]


def keep_only_the_nearest(monkeypatch):
    monkeypatch.setitem(retrieval.DEPTHS, "meaning", 1)
    monkeypatch.setattr(retrieval, "LEAST_WORD_COSINE", 2)
    monkeypatch.setattr(retrieval, "CLOSE_COSINE", 2)


def match_all(world):
    world.match()
    return match_controls()


def area(world, ideas=CACHES):
    """The dreams, with their decoys made."""
    dreams = [world.dream(idea) for idea in ideas]
    checkpoint()
    match_all(world)
    return dreams


def cover(world, start, end):
    record_span(Span(world.day(start), world.day(end), "all", "harvest", True))


def restating(dream):
    """The title and abstract of a paper that spells out this dream's decoy."""
    idea = Decoy.objects.get(dream=dream).idea
    return idea.title, f"{idea.connection} {idea.mechanism} {idea.testable_implication}"


def decoy_pair(dream, paper):
    return as_pair(loaded(DecoyPair.objects.all()).get(dream=dream, paper=paper))


def answer(pair, reviewer, same_mechanism=True, **answers):
    usual = {"state": case_of(pair).state, "same_topic": True, "reason": "As the abstract says."}
    return submit_review(pair, reviewer, Review(same_mechanism=same_mechanism, **usual | answers))


def trial(dream, **options):
    return next(one for one in gather(**options) if one.id == dream.public_id)


def decoy_trial(dream):
    return next((one for one in gather() if one.stands_for == dream.public_id), None)
