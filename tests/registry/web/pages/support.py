"""Verdicts made by review, so that the tests of pages need no model."""

import html
import re
from datetime import timedelta

from matching.models import Pair
from matching.protocols import protocol_for
from matching.review.queue import Reviewer
from papers.models import Paper
from papers.records import PaperRecord
from papers.store import store_papers
from tests.matching.world import review
from tests.registry.web.review.support import ABSTRACT, reviewer_named


def pair_with(dream, arxiv_id, days, title="Annealed Retirement", **columns):
    """A candidate whose paper came so many days after the dream."""
    at = dream.received + timedelta(days=days, hours=12)
    store_papers([PaperRecord(arxiv_id, title, ABSTRACT, at, categories="cs.DC")])
    quote = {"dream": dream.connection, "paper": ABSTRACT.partition(" Misses")[0]}
    usual = {"grade": "candidate", "score": 0.6, "evidence": {"quotes": [quote]}}
    return Pair.objects.create(
        dream=dream,
        paper=Paper.objects.get(arxiv_id=arxiv_id),
        protocol=protocol_for("matcher", {}),
        **usual | columns,
    )


def judged(pair, same_mechanism=True, **answers):
    """Returns the address of the pair's page."""
    review(pair, Reviewer(reviewer_named("reviewer")), same_mechanism, **answers)
    return f"/hits/{pair.dream.public_id}/{pair.paper.arxiv_id}/"


def words(response):
    """What a reader sees in the page's main part."""
    main = response.text.partition("<main")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", main)).split())
