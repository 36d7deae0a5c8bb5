"""A registry to match in. Times are in days from the start of the test."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from io import StringIO
from itertools import count

from django.core.management import call_command

from dream_client.record import make_body, repeat_key, sha256
from dreams.models import Dream
from dreams.ownership import reveal
from matching import jobs
from matching.engine.embedding import load_embedder
from matching.engine.local import LocalMatcher
from matching.engine.texts import Article, Idea
from matching.jobs import match
from matching.models import Pair
from matching.review.answering import Review, case_of, submit_review
from matching.standing import hits, standings
from papers.lookup import fetch_paper
from tests.matching.examples import ANTS, NEAR_ANTS
from timestamps.models import Entry


@cache
def candidate_text():
    found = LocalMatcher(load_embedder()).assess([(Idea(**ANTS), Article(*t)) for t in NEAR_ANTS])
    graded = zip(NEAR_ANTS, found, strict=True)
    return next(text for text, assessment in graded if assessment.grade == "candidate")


def figures(*arguments):
    out = StringIO()
    call_command(*map(str, arguments), "--json", verbosity=0, stdout=out)
    return json.loads(out.getvalue())


def review(pair, reviewer, same_mechanism=True, **answers):
    pair = Pair.objects.get(pk=pair.pk)
    usual = {"state": case_of(pair).state, "same_topic": True, "reason": "As the abstract says."}
    return submit_review(pair, reviewer, Review(same_mechanism=same_mechanism, **usual | answers))


def logged(kind="verdict"):
    return [entry.record for entry in Entry.objects.filter(kind=kind).order_by("seq")]


class World:
    @staticmethod
    def match(*, scheduled=False):
        """By hand, or as one turn of each of the schedule's jobs."""
        if not scheduled:
            return match()
        dreams, papers = jobs.embed_dreams(), jobs.embed_papers()
        jobs.search()
        pairs = jobs.assess()
        return replace(jobs.conclude(), dreams=dreams, papers=papers, pairs=pairs)

    def __init__(self, owner, arxiv):
        self.owner, self.arxiv = owner, arxiv
        self._start = datetime.now(UTC).replace(microsecond=0)
        self._numbers = count(1)
        self._bodies = {}

    def day(self, days):
        """Noon of that day, in effect, so that the test's own seconds change no lead."""
        return self._start + timedelta(days=days, hours=12)

    def dream(self, content=ANTS, **more):
        return Dream.objects.get(public_id=self.owner.dream(**content, **more)["id"])

    def sealed(self, content=ANTS):
        body = make_body(content)
        seal = {"body_sha256": sha256(body).hex(), "repeat_key": repeat_key(b"key", content)}
        dream = Dream.objects.get(
            public_id=self.owner.post("dreams", {"sealed": seal}).json()["id"]
        )
        self._bodies[dream] = body
        return dream

    def reveal(self, dream):
        reveal(self.owner.user, dream, self._bodies[dream])

    def publish(self, text, day=30, html="<p>A text that cites nothing.</p>", **more):
        """On arXiv only. Returns the id."""
        arxiv_id = f"2701.{next(self._numbers):05}"
        page = html and f"<html><body><article class='ltx_document'>{html}</article></body></html>"
        self.arxiv.add(arxiv_id, *text, self.day(day), html=page, **more)
        return arxiv_id

    def paper(self, text, day=30, **more):
        return fetch_paper(self.publish(text, day, **more))

    def revise(self, arxiv_id, text, day, **more):
        self.arxiv.revise(arxiv_id, text[1], self.day(day), title=text[0], **more)
        return fetch_paper(arxiv_id)

    def matched(self, text, day=30, dream=None, **more):
        """The pair of a new paper and this dream, or a new one."""
        dream, paper = dream or self.dream(), self.paper(text, day, **more)
        match()
        return Pair.objects.get(dream=dream, paper=paper)

    def candidate(self, day=30, dream=None, **more):
        return self.matched(candidate_text(), day, dream, **more)

    @staticmethod
    def standing(dream_or_pair, paper=None):
        pairs = dream_or_pair.pairs.filter(paper=paper) if paper else None
        [found] = standings(pairs if paper else Pair.objects.filter(pk=dream_or_pair.pk))
        return found

    @staticmethod
    def hits():
        return {(hit.pair.dream, hit.pair.paper, hit.outcome) for hit in hits()}
