"""A small registry in which every kind of entry occurs."""

import secrets
from datetime import timedelta

from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from dream_client.record import make_body, sha256
from matching.jobs import match
from matching.models import Pair
from matching.review.answering import case_of
from papers.records import PaperRecord
from papers.store import store_papers
from tests.test_end_to_end import RESTATED, RESTATEMENT

# A word that only the texts about to be redacted hold.
MARK = "Quillfeather"
PRIVATE = {
    **RESTATED,
    "title": f"{MARK} trails for cache eviction",
    "mechanism": RESTATED["mechanism"].replace("virtual", MARK),
    "source": f"{MARK}'s notebook",
}


def seal(caller, content, **labels):
    body = make_body(content)
    hashes = {"body_sha256": sha256(body).hex(), "repeat_key": secrets.token_hex(32)}
    response = caller.post("dreams", {"sealed": hashes, **labels})
    assert response.status_code == 201, response.content
    return response.json()["id"], body.decode()


def publish_paper(number, title, abstract, days=41):
    submitted_at = timezone.now().replace(microsecond=0) + timedelta(days=days)
    store_papers([PaperRecord(f"2702.0000{number}", title, abstract, submitted_at)])


def whole_database():
    with connection.cursor() as cursor:
        rows = []
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f'SELECT * FROM "{table}"')
            rows += cursor.fetchall()
    return repr(rows)


class Story:
    def __init__(self, owner, outsider, chain, calendars):
        self.owner, self.outsider, self.chain, self.calendars = owner, outsider, chain, calendars
        outsider.user.is_reviewer = True
        outsider.user.save()

    def tell(self):
        owner = self.owner
        self.private = owner.dream(**PRIVATE)["id"]
        night = [
            {"connection": "Sourdough starters might record a kitchen's air.", "arm": "far"},
            {"connection": "Tides could wind a clock.", "parents": [self.private]},
            {"connection": "Moss is a kind of ledger.", "control": True},
        ]
        run = {"dreams": night, "generator": "kiln-1", "counts": {"pairs_sampled": 9}}
        self.cited, self.withdrawn, _ = (d["id"] for d in owner.post("runs", run).json()["dreams"])
        self.sealed, _ = seal(owner, {"connection": "Never told."}, generator="kiln-1")
        self.revealed, body = seal(owner, {"connection": "Bees could vote on river routes."})
        call_command("checkpoint")
        call_command("anchor")
        self.calendars[0].commit(self.chain)
        call_command("anchor")

        self.act(self.revealed, "reveal", body=body)
        self.act(self.withdrawn, "withdraw", reason="It is a tide mill.")
        citing = f" We also sequence starters, following the idea in {self.cited}."
        publish_paper(1, "Stigmergic Cache Replacement", RESTATEMENT + citing)
        match()
        self.review(self.private, cites=False, reason=f"{MARK} is the pheromone.")
        self.report_source(self.withdrawn, "Mills were driven by the tide.")
        self.act(self.private, "withdraw", reason=f"It names {MARK}.")
        self.act(self.private, "rating", useful=False, reason=f"{MARK} objects.")
        match()
        call_command("checkpoint")
        return self

    def act(self, dream, verb, **payload):
        response = self.owner.post(f"dreams/{dream}/{verb}", payload)
        assert response.status_code in (200, 201), response.content

    def review(self, dream, **answers):
        pair = Pair.objects.filter(dream__public_id=dream).latest("pk")
        yes = {"state": case_of(pair).state, "same_topic": True, "same_mechanism": True}
        response = self.outsider.post(f"reviews/{pair.key}", yes | answers)
        assert response.status_code == 201, response.content

    def report_source(self, dream, passage):
        source = {"url": "https://example.invalid/", "title": "Old", "published": "2001-01-01"}
        self.act(dream, "disputes", reason=passage, source=source | {"passage": passage})
        self.review(dream, source_holds=True)
