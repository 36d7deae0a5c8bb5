"""Verdicts recorded directly, so that tests of what follows from them need no model."""

import re
from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from unittest.mock import patch

from django.utils import timezone

from accounts.models import User
from dreams.models import Dream
from matching import verdicts
from matching.coverage import log_coverage
from matching.models import FullTextSearch, Pair
from matching.protocols import protocol_for
from notifications.endpoints import add_webhook
from notifications.models import Subscription
from notifications.subscribing import subscribe
from notifications.topics import Topic
from papers.coverage import Span
from papers.models import Paper
from papers.records import PaperRecord
from papers.store import store_papers
from timestamps.anchoring import anchor
from timestamps.publishing import checkpoint

ADDRESS = "reader@example.org"
EVERYTHING = Topic()


@contextmanager
def later(**delta):
    """The registry's clock, and no receiver's, is this far ahead."""
    real, ahead = timezone.now, timedelta(**delta)
    with patch("django.utils.timezone.now", lambda: real() + ahead):
        yield


def text_of(letter):
    return " ".join(letter.get_content().split())


def link_in(letter, kind):
    return re.search(rf"http\S+(/{kind}/\w+/)", letter.get_content())[1]


def give_address(user, address):
    User.objects.filter(pk=user.pk).update(email=address, last_login=timezone.now())
    user.refresh_from_db()


class Scene:
    def __init__(self, owner):
        self.owner, self._numbers = owner, count(1)

    def dream(self, connection=None, **fields):
        connection = connection or f"Caches could be retired like kiln {next(self._numbers)}."
        return Dream.objects.get(public_id=self.owner.dream(connection, **fields)["id"])

    def pair(self, dream, days=40, title="Annealed Retirement"):
        date = dream.received + timedelta(days=days, hours=12)
        record = PaperRecord(f"2702.{next(self._numbers):05}", title, "We cool caches.", date)
        store_papers([record])
        paper = Paper.objects.get(arxiv_id=record.arxiv_id)
        return Pair.objects.create(dream=dream, paper=paper, protocol=protocol_for("matcher", {}))

    def decide(self, pair, by="judge", **answers):
        pair = Pair.objects.get(pk=pair.pk)
        verdict = verdicts.blank(pair, pair.protocol, by)
        for name, answer in ({"same_topic": True, "same_idea": True} | answers).items():
            setattr(verdict, name, answer)
        verdicts.record(verdict)
        return pair

    def hit(self, dream=None, days=40, **fields):
        return self.decide(self.pair(dream or self.dream(**fields), days))

    def prior_work(self, dream):
        return self.decide(self.pair(dream, days=-100))

    def read_full_text(self, pair):
        FullTextSearch.objects.update_or_create(paper=pair.paper, defaults={"version": 1})

    def backfill(self):
        now, span = timezone.now(), timedelta(days=900)
        log_coverage([Span(now - span, now + span, "all", "backfill", complete=True)])

    def anchor(self, chain, calendars, days=0):
        checkpoint()
        anchor()
        calendars[0].commit(chain, at=timezone.now() + timedelta(days=days))
        anchor()

    def reader(self, topic=EVERYTHING, level="all", weekly=False, address=ADDRESS):
        return subscribe(address, topic, level, weekly)

    def webhook(self, receiver, topic=EVERYTHING, level="all"):
        return add_webhook(self.owner.user, f"{receiver.url}/hook", topic, level)

    @staticmethod
    def newcomer(subscription):
        """The log keeps whole seconds, so it takes one to be plainly later than a verdict."""
        since = timezone.now() + timedelta(seconds=1)
        Subscription.objects.filter(pk=subscription.pk).update(since=since)
