"""Who may moderate, and what every list in the admin has in common."""

from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model
from django.http import HttpRequest

from accounts.sessions import session_token_id
from registry.web.account.access import user_of

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin


def is_operator(request: HttpRequest) -> bool:
    """Not by an API token: those lie in daemons' configuration files."""
    user = user_of(request)
    return bool(user and user.is_staff and not user.suspended_at and not session_token_id(request))


class Moderated(ModelAdmin):
    """No form saves a row. All that changes anything is an action, which calls an operation."""

    show_full_result_count = False

    def has_module_permission(self, request: HttpRequest) -> bool:
        return is_operator(request)

    def has_view_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return is_operator(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def report(self, request: HttpRequest, rows: list[Any], done: str) -> None:
        """The admin's history says who did it, and to which id: a handle may have to be erased."""
        for row in rows:
            LogEntry.objects.create(
                user_id=request.user.pk or 0,
                content_type=ContentType.objects.get_for_model(row),
                object_id=str(row.pk),
                object_repr=getattr(row, "public_id", None) or f"{self.opts.verbose_name} {row.pk}",
                action_flag=CHANGE,
                change_message=done,
            )
        self.message_user(request, f"{done}: {len(rows):,}.")
