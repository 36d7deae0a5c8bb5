"""Who hears of what, as a hit's standing changes."""

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pgvector import HalfVector

from common.errors import RegistryError
from common.models import Heartbeat
from matching.catalogue import meanings
from matching.catalogue.models import WIDTH, Meaning
from matching.models import Pair, Search, Twin
from notifications.jobs import last_delivery, notify, waiting_since
from notifications.models import Delivery, Hit
from notifications.subscribing import change
from notifications.topics import topic_from
from notifications.watching import pass_over_the_past
from tests.matching.world import figures
from tests.notifications.support import later, text_of
from tests.standins.receivers import Receiver
from timestamps.models import Identity


def test_a_hit_is_told_once_whatever_is_scored_again(scene, receiver, smtp):
    scene.webhook(receiver)
    scene.reader()
    pair = scene.hit()
    assert waiting_since() and not last_delivery()
    done = figures("notify")
    assert (done["notices"], done["mails"], done["webhooks"]) == (2, 1, 1)
    scene.decide(pair)
    notify()
    scene.decide(pair, by="reviewer")
    notify()
    assert receiver.types == ["hit.found"] and len(smtp.raw) == 1
    assert last_delivery() and not waiting_since()
    assert not Heartbeat.objects.get(name="notify").failing


@pytest.mark.parametrize("last", ["anchor", "backfill", "full text"])
def test_the_default_hears_when_the_last_doubt_goes(scene, receiver, chain, calendars, last):
    scene.webhook(receiver, level="settled")
    pair = scene.hit()
    steps = {
        "anchor": lambda: scene.anchor(chain, calendars),
        "backfill": scene.backfill,
        "full text": lambda: scene.read_full_text(pair),
    }
    final = steps.pop(last)
    for step in steps.values():
        step()
    notify()
    notify()
    assert receiver.events == []
    final()
    notify()
    [event] = receiver.events
    assert (event["type"], event["data"]["provisional"]) == ("hit.found", False)


def test_reviewed_only_waits_for_an_independent_reviewer(scene, receiver):
    scene.webhook(receiver, level="reviewed")
    pair = scene.decide(scene.hit(), by="owner")
    notify()
    assert receiver.events == []
    scene.decide(pair, by="reviewer")
    notify()
    assert [event["data"]["basis"] for event in receiver.events] == ["reviewed"]


@pytest.mark.parametrize(
    ("cause", "outcome"),
    [
        ("anchor", "too_close"),
        ("prior work", "already_known"),
        ("prior work of a twin", "already_known"),
        ("near-duplicate", "independent_discovery"),
        ("review", "same_topic"),
    ],
)
def test_a_reversal_is_corrected_to_those_told(scene, receiver, chain, calendars, cause, outcome):
    with Receiver() as choosy:
        original, pair = scene.dream(), scene.hit(days=1)
        if cause == "near-duplicate":
            scene.decide(
                Pair.objects.create(dream=original, paper=pair.paper, protocol=pair.protocol)
            )
        elif cause == "prior work of a twin":
            scene.prior_work(original)
        topic = topic_from({"dream": pair.dream.public_id})
        scene.webhook(receiver, topic)
        scene.webhook(choosy, topic, "reviewed")
        scene.decide(pair)
        notify()
        notify()
        if cause == "anchor":
            scene.anchor(chain, calendars, days=2)
        elif cause == "prior work":
            scene.prior_work(pair.dream)
        elif cause == "review":
            scene.decide(pair, by="reviewer", same_idea=False)
        else:
            Twin.objects.create(dream=pair.dream, original=original)
        notify()
        notify()
    assert receiver.types == ["hit.found", "hit.reversed"] and choosy.events == []
    correction = receiver.events[1]["data"]
    assert (correction["is_hit"], correction["outcome"]) == (False, outcome)
    assert (original.public_id in correction["explanation"]) == (cause == "near-duplicate")


def test_each_turn_of_a_hit_is_told_in_order_under_its_own_id(scene, receiver, smtp):
    scene.webhook(receiver)
    scene.reader()
    pair = scene.hit()
    notify()
    for answers in (
        {"same_idea": False},
        {},
        {"cites": True},
        {"same_idea": False, "cites": False},
    ):
        scene.decide(pair, **answers)
        notify()
    assert receiver.types == [
        f"hit.{kind}" for kind in ("found", "reversed", "restored", "changed", "reversed")
    ]
    assert [event["data"]["turn"] for event in receiver.events] == [1, 2, 3, 4, 5]
    assert len(set(receiver.ids)) == len({mail["Message-ID"] for mail in smtp.letters()}) == 5
    assert "A later paper cites the dream" in text_of(smtp.letters()[3])
    assert smtp.letters()[4]["Subject"].startswith("[regtest] Correction, no longer a hit: ")


def test_a_hit_reversed_before_it_arrived_is_never_mentioned(scene, receiver):
    scene.webhook(receiver)
    pair = scene.hit()
    receiver.override = lambda request: (503, b"")
    notify()
    receiver.override = None
    scene.prior_work(pair.dream)
    notify(early=True)
    assert len(receiver.requests) == 1 and not Delivery.objects.exists()


def test_a_hit_that_may_have_arrived_is_resent_before_its_correction(scene, receiver):
    scene.webhook(receiver)
    pair = scene.hit()
    receiver.override = lambda request: (504, b"")
    notify()
    receiver.override = None
    scene.prior_work(pair.dream)
    notify()
    assert len(receiver.requests) == 1
    assert notify(early=True).webhooks == 2
    assert receiver.types == ["hit.found", "hit.found", "hit.reversed"]
    assert receiver.requests[0].body == receiver.requests[1].body


@pytest.mark.parametrize("looked_before", [False, True])
def test_a_newcomer_gets_no_old_hit_nor_its_correction(scene, receiver, looked_before):
    if looked_before:
        notify()
    old = scene.hit()
    scene.newcomer(scene.webhook(receiver))
    with later(seconds=5):
        notify()
        scene.decide(old)
        notify()
        scene.prior_work(old.dream)
        new = scene.hit()
        notify()
    assert [event["data"]["dream"] for event in receiver.events] == [new.dream.public_id]


def test_asking_for_more_brings_no_old_hits(scene, smtp):
    reader = scene.reader(level="reviewed")
    pair = scene.hit()
    notify()
    with later(seconds=5):
        change(reader, "all", weekly=False)
        scene.read_full_text(pair)
        assert notify().changed == 1
    assert smtp.raw == []


def test_asking_for_less_thins_the_digest(scene, smtp):
    reader = scene.reader(weekly=True)
    unreviewed, reviewed = scene.hit(), scene.decide(scene.hit(), by="reviewer")
    assert notify().held == 2
    change(reader, "reviewed", weekly=True)
    with later(weeks=1):
        notify()
    text = text_of(*smtp.letters())
    assert reviewed.dream.public_id in text and unreviewed.dream.public_id not in text


def test_a_hit_that_settled_before_the_first_run_is_told(scene, receiver, chain, calendars):
    pair = scene.hit()
    scene.newcomer(scene.webhook(receiver, level="settled"))
    scene.anchor(chain, calendars)
    scene.backfill()
    scene.read_full_text(pair)
    with later(seconds=5):
        notify()
    assert receiver.types == ["hit.found"]


def test_a_topic_that_cannot_tell_yet_is_told_when_it_can(scene, smtp, monkeypatch):
    topics = {"all": {}, "field": {"field": "cs"}, "meaning": {"search": "q=pottery&by=meaning"}}
    for name, given in topics.items():
        scene.reader(topic_from(given), address=f"{name}@example.org")
    dream, vector = scene.hit().dream, np.eye(WIDTH, dtype=np.float32)[0]
    monkeypatch.setattr(meanings, "vector_of", lambda text: None)
    assert notify().mails == 1
    Meaning.objects.update(vector=HalfVector(vector))
    assert notify().mails == 0
    monkeypatch.setattr(meanings, "vector_of", lambda text: vector)
    assert notify().mails == 1
    Search.objects.create(dream=dream, field="cs.DC", through=1)
    notify()
    assert [to for [to], _ in smtp.raw] == [f"{n}@example.org" for n in ("all", "meaning", "field")]
    assert not Hit.objects.get().owed


def test_each_topic_gets_its_own_hits_and_nobody_a_control(scene, smtp, outsider):
    ants, kilns = scene.dream("Ants could evict pages."), scene.dream()
    Search.objects.create(dream=kilns, field="cs.DC")
    topics = {
        "all": ({}, {ants, kilns}),
        "dream": ({"dream": ants.public_id}, {ants}),
        "owner": ({"registrant": "Owner"}, {ants, kilns}),
        "outsider": ({"registrant": "outsider"}, set()),
        "field": ({"field": "CS.dc"}, {kilns}),
        "archive": ({"field": "cs"}, {kilns}),
        "other": ({"field": "cs.CL"}, set()),
        "search": ({"search": "q=ants&open=1"}, {ants}),
    }
    for name, (given, _) in topics.items():
        scene.reader(topic_from(given), address=f"{name}@example.org")
    for dream in (ants, kilns, scene.dream("Ants could be a control.", control=True)):
        scene.hit(dream)
    notify()
    for name, (_, dreams) in topics.items():
        subjects = [mail["Subject"].split(": ")[1] for mail in smtp.letters(f"{name}@example.org")]
        assert sorted(subjects) == sorted(dream.heading for dream in dreams), name


def test_a_run_with_nothing_new_derives_no_standing(scene):
    scene.hit()
    notify()
    notify()
    with CaptureQueriesContext(connection) as queries:
        notify(scheduled=True)
    assert not any('"matching_verdict"."content"' in query["sql"] for query in queries)


def test_a_restored_registry_does_not_announce_its_history(scene, receiver, chain, calendars):
    scene.webhook(receiver, level="settled")
    scene.backfill()
    in_backup = scene.hit()
    notify()
    in_log = scene.hit()
    Identity.objects.update(hold="it was restored")
    with pytest.raises(RegistryError, match="on hold"):
        notify()
    assert Hit.objects.count() == 1
    Identity.objects.update(hold="")
    pass_over_the_past()
    new = scene.hit()
    scene.anchor(chain, calendars)
    for pair in (in_backup, in_log, new):
        scene.read_full_text(pair)
    notify()
    assert [event["data"]["dream"] for event in receiver.events] == [new.dream.public_id]


def test_what_a_restore_passes_over_is_still_corrected(scene, receiver, smtp):
    scene.webhook(receiver)
    scene.reader(weekly=True)
    notify()
    pair = scene.hit()
    pass_over_the_past()
    # No digest has been due since the backup, so that one is surely owed.
    assert notify().held == 1 and receiver.events == []
    scene.prior_work(pair.dream)
    notify()
    assert receiver.types == ["hit.reversed"]
