"""Fill a registry with a year of dreams, as if all had been matched and anchored.

Each dream is a real abstract cut in three, with that abstract's vector. The log is written by the
product. The pairs are drawn at random, since assessing them all would take days.
"""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from unittest import mock

from django.conf import settings
from django.db import connection

from accounts.users import user_with_handle
from benchmarks.corpus import papers_with_vectors
from common.progress import progress_bar
from dream_client.content import DreamContent, RunDetails
from dreams.intake import register_run
from dreams.models import Dream
from matching import verdicts
from matching.coverage import log_coverage
from matching.engine.embedding import Vectors
from matching.engine.texts import sentences
from matching.engine.words import rare_terms
from matching.matcher import Matcher, local_matcher
from matching.models import DreamEmbedding, Pair, PaperEmbedding, Search, Verdict
from matching.retrieval import pack_terms
from papers.categories import ALL
from papers.coverage import spans
from papers.models import Coverage, Paper
from papers.records import PaperRecord, clean_text, parse_time
from papers.store import store_papers
from tests.standins.bitcoin import Bitcoin
from tests.standins.calendar import Calendar
from timestamps.anchoring import anchor
from timestamps.publishing import checkpoint
from timestamps.signing import sign_waiting

# The corpus ends here.
END = datetime(2026, 9, 1, tzinfo=UTC)
YEAR = timedelta(days=365)
PAPERS = 20_000
DREAMS_A_RUN = 100
_RUNS_A_STAMP = 10
_REGISTRANTS = 50
_PAIRS_A_DREAM = 6
_CANDIDATE_ONE_IN = 30
_VERDICT_ONE_IN = 200

Material = list[tuple[dict[str, Any], Vectors]]


def fill(dreams: int, data: str, home: str) -> None:
    matcher, chance = Matcher(local_matcher()), random.Random(0)
    settings.REGISTRY_DAILY_QUOTA = dreams
    papers = _store_papers(matcher, list(islice(papers_with_vectors(Path(data)), PAPERS)))
    material, runs = papers_with_vectors(Path(data)), dreams // DREAMS_A_RUN
    with (
        Bitcoin() as chain,
        Calendar() as calendar,
        progress_bar("Filling", dreams, " dreams", show=True) as bar,
    ):
        settings.OTS_CALENDARS = settings.OTS_UPGRADE_HOSTS = [calendar.url]
        settings.BITCOIN_HEADERS_URLS = [chain.url]
        for number in range(1, runs + 1):
            now = END - YEAR + YEAR * (number - 1) / runs
            with mock.patch("django.utils.timezone.now", return_value=now):
                some = list(islice(material, DREAMS_A_RUN))
                _pretend_matched(matcher, register(some, number), some, papers, chance)
                if number == runs:
                    log_coverage(spans())
                sign_waiting()
                if number % _RUNS_A_STAMP == 0:
                    anchor()
                    calendar.commit(chain, at=now)
                    anchor()
            bar.update(DREAMS_A_RUN)
        chain.headers_file(Path(home) / "headers.json")
    checkpoint()
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def register(material: Material, number: int) -> list[Dream]:
    """One run, by one of a few registrants."""
    details = {
        "generator": f"generator-{number % 5}",
        "counts": {"pairs_sampled": 600, "none_outputs": 300, "dreams_published": len(material)},
        "cost": {"usd": 1.5},
    }
    owner = user_with_handle(f"daemon-{number % _REGISTRANTS}")
    contents = [_as_dream(paper, place) for place, (paper, _) in enumerate(material)]
    run, _ = register_run(owner, contents, RunDetails.model_validate(details))
    held = Dream.objects.in_bulk(run.dream_ids, field_name="public_id")
    return [held[public_id] for public_id in run.dream_ids]


def _as_dream(paper: dict[str, Any], place: int) -> DreamContent:
    first, *rest = sentences(clean_text(paper["abstract"])) or [paper["id"]]
    return DreamContent(
        title=clean_text(paper["title"]),
        connection=first,
        mechanism=" ".join(rest[:-1]),
        testable_implication=" ".join(rest[-1:]),
        arm=("near", "far")[place % 2],
        band=("low", "middle", "high")[place % 3],
    )


def _terms(paper: dict[str, Any]) -> bytes:
    return pack_terms(rare_terms(f"{paper['title']}. {paper['abstract']}"))


def _store_papers(matcher: Matcher, material: Material) -> list[Paper]:
    store_papers(_records(material))
    held = Paper.objects.in_bulk(field_name="arxiv_id")
    PaperEmbedding.objects.bulk_create(
        (
            PaperEmbedding(
                paper=held[paper["id"]],
                change=held[paper["id"]].change,
                model=matcher.model,
                vector=vector,
                terms=_terms(paper),
            )
            for paper, vector in material
        ),
        batch_size=1000,
    )
    start = END - 3 * YEAR
    Coverage.objects.create(start=start, end=END, categories=ALL, source="import", complete=False)
    return list(held.values())


def _records(material: Material) -> Iterator[PaperRecord]:
    for paper, _ in material:
        texts = {name: paper.get(name) or "" for name in ("authors", "categories")}
        submitted = parse_time(paper["versions"][0]["created"])
        yield PaperRecord(paper["id"], paper["title"], paper["abstract"], submitted, **texts)


def _pretend_matched(
    matcher: Matcher,
    dreams: list[Dream],
    material: Material,
    papers: list[Paper],
    chance: random.Random,
) -> None:
    vectors, searches, pairs = [], [], []
    for dream, (source, vector) in zip(dreams, material, strict=True):
        vectors.append(
            DreamEmbedding(dream=dream, model=matcher.model, vector=vector, terms=_terms(source))
        )
        searches.append(
            Search(
                dream=dream,
                protocol=matcher.protocol,
                through=PAPERS,
                papers=PAPERS,
                field=(source.get("categories") or "").partition(" ")[0],
            )
        )
        for paper in chance.sample(papers, _PAIRS_A_DREAM):
            grade = "same_topic" if chance.randrange(_CANDIDATE_ONE_IN) else "candidate"
            quote = {"dream": dream.connection, "paper": paper.abstract[:200]}
            pairs.append(
                Pair(
                    dream=dream,
                    paper=paper,
                    protocol=matcher.protocol,
                    grade=grade,
                    score=chance.random() / 20,
                    evidence={"quotes": [quote], "shared_terms": [], "cosine": 0.6},
                )
            )
    for rows in (vectors, searches, pairs):
        type(rows[0]).objects.bulk_create(rows, ignore_conflicts=rows is not pairs)
    for pair in pairs[::_PAIRS_A_DREAM]:
        if not chance.randrange(_VERDICT_ONE_IN):
            verdict = verdicts.blank(pair, matcher.protocol, Verdict.By.MATCHER)
            verdict.same_idea = True
            verdicts.record(verdict)
