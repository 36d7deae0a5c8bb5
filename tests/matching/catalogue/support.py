"""Dreams, papers and verdicts set up by hand, where the matcher itself is not under test."""

from datetime import timedelta

from django.test import override_settings

from dream_client.record import make_body, repeat_key, sha256
from dreams.models import Dream
from dreams.ownership import reveal
from matching import verdicts
from matching.catalogue.meanings import index_meanings
from matching.models import Pair, Twin, Verdict
from matching.protocols import protocol_for
from papers.models import Paper
from papers.records import PaperRecord
from papers.store import store_papers

KILNS = {"title": "Kilns", "connection": "Caches could be retired as kilns are cooled slowly."}
WHALES = {"connection": "Whales sing in dialects that spread like software forks."}
ABOUT_KILNS = "pottery ovens and cache eviction"


def register(owner, connection, **fields):
    return Dream.objects.get(public_id=owner.dream(connection, **fields)["id"])


def register_run(owner, contents):
    sent = owner.post("runs", {"dreams": contents})
    assert sent.status_code == 201, sent.content
    return list(Dream.objects.filter(run__public_id=sent.json()["id"]).order_by("pk"))


def seal(owner, content):
    """The dream, and a function that reveals it."""
    body = make_body(content)
    sealed = {"body_sha256": sha256(body).hex(), "repeat_key": repeat_key(b"key", content)}
    dream = Dream.objects.get(public_id=owner.post("dreams", {"sealed": sealed}).json()["id"])
    return dream, lambda: reveal(owner.user, dream, body)


def embed():
    """As the match job does where papers are matched with another model."""
    with override_settings(EMBEDDING_MODEL="another"):
        index_meanings()


def twins(original, *copies):
    Twin.objects.bulk_create(Twin(dream=copy, original=original) for copy in copies)


def paper(date, title="A paper", abstract="Its abstract."):
    arxiv_id = f"2701.{Paper.objects.count() + 1:05}"
    store_papers([PaperRecord(arxiv_id, title, abstract, date)])
    return Paper.objects.get(arxiv_id=arxiv_id)


def pair(dream, days=30, grade="candidate"):
    later = paper(dream.received + timedelta(days=days))
    return Pair.objects.create(dream=dream, paper=later, grade=grade)


def verdict(dream, days=30, **answers):
    made = verdicts.blank(pair(dream, days), protocol_for("matcher", {}), Verdict.By.MATCHER)
    for name, answer in {"same_topic": True, "same_idea": True, **answers}.items():
        setattr(made, name, answer)
    verdicts.record(made)
    return made
