"""The Atom feed of hits."""

from datetime import UTC, datetime

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.feedgenerator import Atom1Feed
from django.views.decorators.http import require_safe

from matching.standing import Standing, hits
from registry.templatetags.wording import outcome_label
from registry.web.context import absolute

_ITEMS = 100


class _Feed(Atom1Feed):
    def latest_post_date(self) -> datetime:
        # Django would say "now", and an empty feed would seem to change at every poll.
        return super().latest_post_date() if self.items else datetime.fromtimestamp(0, UTC)


def _marks() -> str:
    if settings.REGISTRY_DEMO:
        return "[Example] "
    return "[regtest] " if settings.BITCOIN_NETWORK == "regtest" else ""


def _title(hit: Standing) -> str:
    basis = f"{hit.basis}, provisional" if hit.doubts else hit.basis
    return (
        f"{_marks()}{outcome_label(hit.outcome)} ({basis}), lead {hit.lead_days} days: "
        f"{hit.pair.dream.heading}"
    )


@require_safe
def hits_feed(request: HttpRequest) -> HttpResponse:
    feed = _Feed(
        title=f"{_marks()}Dream Registry: hits",
        link=absolute("/hits/"),
        description="",
        subtitle="Papers that state or cite a dream that was registered before them.",
        feed_url=absolute(request.path),
        feed_guid=absolute(request.path),
        author_name="Dream Registry",
    )
    for hit in hits(_ITEMS):
        assert hit.verdict
        # The same for every verdict on this dream and paper, so a re-scoring is no new item.
        link = absolute(f"{hit.pair.dream.get_absolute_url()}#paper-{hit.pair.work.arxiv_id}")
        feed.add_item(
            title=_title(hit),
            link=link,
            unique_id=link,
            description=render_to_string("feed_item.html", {"hit": hit}),
            updateddate=hit.verdict.made_at,
        )
    return HttpResponse(feed.writeString("utf-8"), content_type=feed.content_type)
