"""What users wrote: dreams and other entries, which can only be redacted, and disputes."""

import time
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from common.errors import RegistryError
from common.locks import Busy, job_lock
from matching.models import Dispute
from registry.operations.redaction import REASONS, WITH_PROSE, redact
from registry.web.operator.access import Moderated
from timestamps.log import content_of
from timestamps.models import Entry

_MOST_AT_ONCE = 100
_TRIES, _PAUSE_SECONDS = 10, 0.2


def _redact_between_batches(public_id: str, reason: str) -> int:
    """A checkpoint holds git for a moment, but a rebuild for longer than a request may wait."""
    for _ in range(_TRIES):
        try:
            with job_lock("git", wait=False):
                return redact(public_id, reason)
        except Busy:
            time.sleep(_PAUSE_SECONDS)
    raise RegistryError("git is being written. Try again in a minute.")


class Redactable(Moderated):
    actions = ("redact",)

    @admin.action(description="Redact: remove the text for good")
    def redact(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse | None:
        rows, reason = list(chosen[: _MOST_AT_ONCE + 1]), request.POST.get("reason")
        if len(rows) > _MOST_AT_ONCE:
            self.message_user(request, f"Choose {_MOST_AT_ONCE} at most.", messages.ERROR)
            return None
        if reason not in REASONS:
            context = {"title": "Redact", "rows": rows, "reasons": REASONS, "opts": self.opts}
            page = self.admin_site.each_context(request) | context
            return render(request, "admin/redact.html", page)
        done = []
        try:
            for row in rows:
                if _redact_between_batches(row.public_id, reason):
                    done.append(row)
        except RegistryError as error:
            self.message_user(request, f"{row.public_id} was not redacted: {error}", messages.ERROR)
        self.report(request, done, f"Redacted ({reason})")
        return None


class DreamAdmin(Redactable):
    list_display = ("public_id", "heading", "registrant", "received", "redacted_at")
    fields = (
        *("public_id", "registrant", "received", "generator", "arm", "title", "connection"),
        *("mechanism", "testable_implication", "details", "withdrawal_reason", "redacted_at"),
    )
    search_fields = ("public_id__exact", "registrant__handle", "registrant__registrant_id")
    search_help_text = "A dream's id, or its registrant's handle or id."


class EntryAdmin(Redactable):
    """For the text of one withdrawal or verdict, where the dream itself may stay."""

    list_display = ("public_id", "kind", "refers_to", "received")
    fields = (*list_display, "seq", "text")
    search_fields = ("public_id__exact", "refers_to__exact")
    search_help_text = "The id of an entry, or of the dream that it is about."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return Entry.objects.filter(kind__in=WITH_PROSE)

    def text(self, entry: Entry) -> str:
        return "\n".join(f"{name}: {value}" for name, value in content_of(entry.seq).items())


class DisputeAdmin(Moderated):
    list_display = ("id", "about", "arxiv_id", "user", "opened_at", "closed_at")
    fields = (*list_display, "reason", "problem")
    list_filter = (("closed_at", admin.EmptyFieldListFilter),)
    list_select_related = ("dream", "user")
    search_fields = ("dream__public_id__exact", "arxiv_id__exact", "user__handle")
    actions = ("dismiss",)

    def about(self, dispute: Dispute) -> str:
        return dispute.dream.public_id

    @admin.action(description="Close without a review")
    def dismiss(self, request: HttpRequest, chosen: QuerySet[Dispute]) -> None:
        disputes = chosen.filter(closed_at=None)
        self.report(request, list(disputes), "Closed")
        disputes.update(closed_at=timezone.now(), fetch_at=None, problem="The operator closed it.")
