"""When notices leave: at once, in a summary or in a digest."""

from django.utils import timezone

from matching.models import Pair, Search
from notifications.bundling import LONGEST_HOLD_OF_NEWS
from notifications.jobs import notify
from papers.models import ImportedFile, Listing
from tests.notifications.support import later, text_of


def test_a_backfill_over_several_runs_gives_one_summary(scene, receiver, smtp):
    scene.webhook(receiver)
    scene.reader()
    importing = ImportedFile.objects.create(path="papers.jsonl")
    for _ in range(3):
        scene.hit()
        scene.hit()
        assert notify(scheduled=True).held
    importing.delete()
    unassessed = scene.pair(scene.dream())
    Pair.objects.filter(pk=unassessed.pk).update(protocol=None)
    assert notify(scheduled=True).held == 12
    unassessed.delete()
    notify(scheduled=True)
    [event], [letter] = receiver.events, smtp.letters()
    assert (event["type"], len(event["data"]["items"])) == ("hits.summary", 6)
    assert letter["Subject"] == "[regtest] Summary: 6 hits"
    assert text_of(letter).count("Lead time: 40 days") == 6


def test_old_papers_wait_for_a_quiet_spell_and_news_does_not(scene, receiver):
    scene.webhook(receiver)
    dreams = [scene.dream() for _ in range(4)]
    for dream, minutes in zip(dreams[:3], (0, 10, 20), strict=True):
        with later(days=100, minutes=minutes):
            scene.hit(dream)
            notify(scheduled=True)
    with later(days=100, minutes=21):
        scene.hit(dreams[3], days=99)
        notify(scheduled=True)
    assert receiver.types == ["hit.found"]
    with later(days=100, minutes=40):
        notify(scheduled=True)
    assert receiver.types == ["hit.found", "hits.summary"]
    assert len(receiver.events[1]["data"]["items"]) == 3


def test_by_hand_a_backfill_waits_only_for_what_is_unmatched(scene, receiver):
    scene.webhook(receiver)
    dreams = [scene.dream(), scene.dream()]
    with later(days=100):
        scene.hit(dreams[0])
        last = scene.pair(dreams[1])
        Pair.objects.filter(pk=last.pk).update(protocol=None)
        assert notify().held == 1
        Pair.objects.filter(pk=last.pk).update(protocol=last.protocol)
        scene.decide(last)
        notify()
    assert receiver.types == ["hits.summary"]


def test_a_backfills_corrections_come_together(scene, receiver):
    scene.webhook(receiver)
    pairs = [scene.hit(), scene.hit()]
    notify()
    now = timezone.now()
    Listing.objects.create(job="backfill", set_spec="cs", start=now, asked_at=now, answered_at=now)
    for pair in pairs:
        scene.prior_work(pair.dream)
        notify()
    Listing.objects.all().delete()
    notify()
    assert receiver.types == ["hit.found", "hit.found", "hits.summary"]


def test_a_stuck_matcher_holds_news_only_so_long(scene, receiver):
    scene.webhook(receiver)
    Pair.objects.filter(pk=scene.hit().pk).update(protocol=None)
    assert notify(scheduled=True).held == 1
    with later(seconds=LONGEST_HOLD_OF_NEWS.total_seconds() + 5):
        assert notify(scheduled=True).webhooks == 1


def test_new_dreams_that_wait_for_the_matcher_hold_nothing_back(scene, receiver):
    scene.webhook(receiver)
    pair = scene.pair(scene.dream())
    notify()
    with later(seconds=5):
        Search.objects.create(dream=scene.dream())
        scene.decide(pair)
        assert notify(scheduled=True).webhooks == 1


def test_a_digest_comes_once_a_week_with_what_still_stands(scene, smtp):
    scene.reader(weekly=True)
    to_tuesday = (1 - timezone.now().weekday()) % 7 + 7
    with later(days=to_tuesday):
        kept, lost = scene.hit(days=30), scene.hit(days=30)
        notify()
    with later(days=to_tuesday + 5):
        scene.prior_work(lost.dream)
        scene.decide(kept, by="reviewer")
        notify()
    assert smtp.raw == []
    for weeks in (1, 1, 2):
        with later(days=to_tuesday, weeks=weeks):
            notify()
    [letter] = smtp.letters()
    assert letter["Subject"] == "[regtest] Your week: 1 hit"
    assert "reviewed by a person" in text_of(letter) and lost.dream.public_id not in text_of(letter)
