import re
from datetime import timedelta

import feedparser
import pytest
from django.conf import settings
from django.utils import timezone

from matching.models import Search
from notifications.jobs import notify
from notifications.models import Hit
from registry.operations.redaction import redact
from tests.accounts.support import HOSTILE
from tests.registry.operations.support import MARK, seal

pytestmark = pytest.mark.django_db


def entries(client, name="hits", **query):
    response = client.get(f"/feeds/{name}.atom", query)
    feed = feedparser.parse(
        response.content, response_headers={"content-type": response["Content-Type"]}
    )
    assert (feed.bozo, feed.version) == (False, "atom10")
    return feed.entries


def id_of(pair):
    return f"{settings.REGISTRY_URL}/dreams/{pair.dream.public_id}/#paper-{pair.paper.arxiv_id}"


def test_each_topic_and_level_has_a_feed(scene, client, outsider):
    ants, kilns = scene.hit(connection="Ants could evict pages."), scene.hit()
    scene.hit(control=True)
    Search.objects.create(dream=kilns.dream, field="cs.DC")
    scene.decide(kilns, by="reviewer")
    for query, pairs in [
        ({}, [kilns, ants]),
        ({"dream": ants.dream.public_id}, [ants]),
        ({"registrant": "owner"}, [kilns, ants]),
        ({"registrant": "outsider"}, []),
        ({"field": "cs.DC"}, [kilns]),
        ({"search": "q=ants&open=1"}, [ants]),
        ({"level": "reviewed"}, [kilns]),
        ({"level": "settled"}, []),
    ]:
        assert [entry.id for entry in entries(client, **query)] == [*map(id_of, pairs)], query
    assert client.get(entries(client)[0].link).status_code == 200
    assert client.get("/feeds/hits.atom?level=most").status_code == 400
    assert client.get("/feeds/dreams.atom?registrant=nobody").status_code == 404


@pytest.mark.parametrize("name", ["hits", "dreams"])
def test_a_feed_answers_not_modified_until_it_changes(scene, client, name):
    pair, path = scene.hit(title=MARK), f"/feeds/{name}.atom"
    held = {"If-None-Match": client.get(path)["ETag"]}
    notify()
    assert client.get(path, headers=held).status_code == 304
    redact(pair.dream.public_id, "privacy")
    changed = client.get(path, headers=held)
    assert changed.status_code == 200 and MARK not in changed.text


def test_a_reversed_hit_leaves_or_is_corrected_under_its_id(scene, client):
    pair = scene.hit()
    notify()
    scene.prior_work(pair.dream)
    notify()
    assert entries(client) == entries(client, corrections=1, level="reviewed") == []
    [entry] = entries(client, corrections=1)
    assert entry.id == id_of(pair) and "Correction, no longer a hit" in entry.title
    for page in (entry.link, f"/registrants/{scene.owner.user.registrant_id}/"):
        links = re.findall(r'hits\.atom[^"]*', client.get(page).text)
        assert links and all(link.endswith("corrections=1") for link in links)
    Hit.objects.update(changed_at=timezone.now() - timedelta(days=1))
    [before] = entries(client, corrections=1)
    redact(pair.dream.public_id, "privacy")
    assert entries(client, corrections=1)[0].updated_parsed > before.updated_parsed


def test_new_dreams_keep_their_text_as_text_and_their_seals(scene, client, owner):
    scene.dream(control=True)
    seal(owner, {"connection": MARK})
    scene.dream(HOSTILE, title=HOSTILE)
    hostile, sealed = entries(client, "dreams")
    assert hostile.title == f"[regtest] {HOSTILE}" and "&lt;script&gt;" in hostile.summary
    assert sealed.title == "[regtest] Sealed dream"
    assert len(entries(client, "dreams", search="q=alert")) == 1
