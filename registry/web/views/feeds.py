"""Atom feeds of hits and of new dreams, for any topic that can be followed."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from django.core.exceptions import BadRequest
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.feedgenerator import Atom1Feed
from django.views.decorators.cache import cache_control
from django.views.decorators.http import conditional_page, require_safe

from dreams.models import Dream
from matching.catalogue.finding import find
from matching.models import CLAIMED, Pair
from matching.standing import iter_hits
from notifications import wording
from notifications.facts import Facts, facts_of
from notifications.models import Hit, Level
from notifications.rules import levels_met
from notifications.topics import Topic
from notifications.wording import counted, marks, one_line
from registry.web.context import absolute
from registry.web.subscribe.forms import topic_asked, with_query

_ITEMS = 100
_CORRECTIONS_SHOWN = timedelta(days=30)
_WHICH = {"all": "hits", "settled": "hits no longer provisional", "reviewed": "reviewed hits"}


class _Feed(Atom1Feed):
    def latest_post_date(self) -> datetime:
        # Django would say "now", and an empty feed would seem to change at every poll.
        return super().latest_post_date() if self.items else datetime.fromtimestamp(0, UTC)


def _answer(path: str, link: str, title: str, about: str, items: list[Any]) -> HttpResponse:
    feed = _Feed(
        title=one_line(f"{marks()}Dream Registry: {title}"),
        link=absolute(link),
        description="",
        subtitle=about,
        feed_url=absolute(path),
        feed_guid=absolute(path),
        author_name="Dream Registry",
    )
    for item in items:
        texts = {name: one_line(item[name]) for name in ("title", "description")}
        feed.add_item(**item | texts)
    return HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)


def _hit_item(pair: Pair, facts: Facts, updated: datetime) -> dict[str, Any]:
    opening = "Correction, no longer a hit"
    if facts["is_hit"]:
        basis = facts["basis"] + (", provisional" if facts["provisional"] else "")
        opening = f"{wording.label(facts)} ({basis}), lead {counted(facts['lead_days'], 'day')}"
    context = {"pair": pair, "facts": facts, "meaning": wording.meaning(facts)}
    return {
        "title": f"{marks()}{opening}: {pair.dream.heading}",
        "link": wording.link(facts),
        # The same for every verdict on this dream and paper, so a re-scoring is no new item.
        "unique_id": absolute(f"{pair.dream.get_absolute_url()}#paper-{facts['paper']}"),
        "description": render_to_string("feed_item.html", context),
        # A reader replaces its copy, and so drops redacted text, only for a later time.
        "updateddate": max(
            filter(None, [updated, pair.dream.withdrawn_at, pair.dream.redacted_at])
        ),
    }


def _standing_hits(topic: Topic, level: str) -> list[dict[str, Any]]:
    dreams = None
    if topic.subject:
        later = Pair.objects.filter(CLAIMED, verdict__paper_date__gt=F("dream__received"))
        dreams = Dream.objects.filter(
            pk__in=topic.covers(set(later.values_list("dream", flat=True)))
        )
    wanted = (
        hit
        for hit in iter_hits(dreams, step=_ITEMS)
        if level in levels_met(provisional=bool(hit.doubts), basis=hit.basis)
    )
    hits = list(islice(wanted, _ITEMS))
    seen = Hit.objects.filter(pk__in=[hit.pair.pk for hit in hits], changed_at__isnull=False)
    changed = dict(seen.values_list("pk", "changed_at"))
    items = []
    for hit in hits:
        assert hit.verdict
        updated = max(filter(None, [hit.verdict.made_at, changed.get(hit.pair.pk)]))
        items.append(_hit_item(hit.pair, facts_of(hit), updated))
    return items


def _reversed_hits(topic: Topic, level: str) -> Iterator[dict[str, Any]]:
    """Under the hit's own id, so that a reader which holds the hit replaces it."""
    since = timezone.now() - _CORRECTIONS_SHOWN
    rows = Hit.objects.filter(stands=False, reached__has_key=level, changed_at__gt=since)
    found = list(rows.select_related("pair__dream", "pair__paper").order_by("-changed_at", "pk"))
    # A search for hits no longer finds them.
    search = topic.search.model_copy(update={"open": False, "outcome": None})
    covered = search.matching({hit.pair.dream_id for hit in found}) if found else set()
    for hit in found:
        if hit.pair.dream_id in covered and hit.changed_at:
            yield _hit_item(hit.pair, hit.facts, hit.changed_at)


@require_safe
@conditional_page
@cache_control(no_cache=True)
def hits_feed(request: HttpRequest) -> HttpResponse:
    topic, level = topic_asked(request), request.GET.get("level") or Level.ALL.value
    if level not in Level.values:
        raise BadRequest(f"The level is one of {', '.join(Level.values)}.")
    items, options = _standing_hits(topic, level), {} if level == Level.ALL else {"level": level}
    if request.GET.get("corrections") == "1":
        options["corrections"] = "1"
        standing = {item["unique_id"] for item in items}
        corrections = islice(_reversed_hits(topic, level), _ITEMS)
        items[:0] = [item for item in corrections if item["unique_id"] not in standing]
    title = f"{_WHICH[level]} on {topic.label}" if topic.subject else _WHICH[level]
    about = "Papers that state or cite a dream that was registered before them."
    return _answer(with_query(request.path, topic, **options), "/hits/", title, about, items)


def _dream_item(dream: Dream) -> dict[str, Any]:
    changes = (dream.received, dream.revealed_at, dream.withdrawn_at, dream.redacted_at)
    notes = {"Control": dream.control, "Withdrawn": dream.withdrawn_at}
    noted = "".join(f"[{note}] " for note, holds in notes.items() if holds)
    return {
        "title": f"{marks()}{noted}{dream.heading}",
        "link": absolute(dream.get_absolute_url()),
        "unique_id": absolute(dream.get_absolute_url()),
        "description": render_to_string("subscribe/feed_dream.html", {"dream": dream}),
        "author_name": str(dream.registrant),
        "pubdate": dream.received,
        "updateddate": max(filter(None, changes)),
    }


@require_safe
@conditional_page
@cache_control(no_cache=True)
def dreams_feed(request: HttpRequest) -> HttpResponse:
    topic = topic_asked(request)
    search = topic.search
    if search.control is None:
        search = search.model_copy(update={"control": False})
    items = [_dream_item(dream) for dream in find(search, _ITEMS, newest_first=True).dreams()]
    title = f"the newest of {topic.label}" if topic.subject else "new dreams"
    about = "Machine-made ideas as they are registered, under CC BY 4.0."
    return _answer(with_query(request.path, topic), "/dreams/", title, about, items)
