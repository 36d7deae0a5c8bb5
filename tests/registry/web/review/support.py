"""Pairs set up by hand, for tests of the pages that do not depend on the matcher."""

import re
from datetime import timedelta

from accounts.users import user_with_handle
from dreams.models import Dream
from matching.models import Pair
from papers.models import Paper
from papers.records import PaperRecord
from papers.store import store_papers

CONNECTION = "Caches could be retired as kilns are cooled."
ABSTRACT = "We retire caches slowly, as a potter cools a kiln. Misses fall by a tenth."
YES = {"same_topic": "yes", "same_mechanism": "yes", "contradicts": "no"}
NO = YES | {"same_mechanism": "no"}
SOURCE = {
    "action": "source",
    "url": "https://pottery.example/caches",
    "title": "Notes on caches",
    "published": "2001-02-03",
    "passage": "Cool a cache as you would a kiln.",
    "reason": "It is older.",
}


def reviewer_named(handle):
    user = user_with_handle(handle)
    user.is_reviewer = True
    user.save(update_fields=["is_reviewer"])
    return user


def make_pair(caller, connection=CONNECTION, abstract=ABSTRACT, authors="", score=0.6173, **fields):
    """A candidate whose paper came forty days after the dream."""
    dream = Dream.objects.get(public_id=caller.dream(connection, **fields)["id"])
    record = PaperRecord(
        arxiv_id=f"2702.{Paper.objects.count() + 31415}",
        title="Annealed Retirement",
        abstract=abstract.replace("{id}", dream.public_id),
        authors=authors,
        categories="cs.DC",
        submitted_at=dream.received + timedelta(days=40),
    )
    store_papers([record])
    paper = Paper.objects.get(arxiv_id=record.arxiv_id)
    quote = {"dream": connection, "paper": paper.abstract.partition(". ")[0], "similarity": 0.5829}
    return Pair.objects.create(
        dream=dream, paper=paper, grade="candidate", score=score, evidence={"quotes": [quote]}
    )


def hidden_fields(response):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text))


def answer(client, path="/review/", **answers):
    """Open the page and send its form."""
    return client.post(path, hidden_fields(client.get(path)) | answers, follow=True)
