"""Accounts, their tokens, and subscriptions."""

from urllib.parse import urlsplit

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.models import Token, User
from accounts.tokens import revoke_token
from accounts.users import set_suspended
from notifications.models import Subscription
from notifications.subscribing import end
from registry.web.operator.access import Moderated


class UserAdmin(Moderated):
    list_display = ("registrant_id", "handle", "email", "joined_at", "suspended_at", "is_reviewer")
    fields = (*list_display, "is_staff", "author_names", "last_login", "deleted_at")
    list_filter = (("suspended_at", admin.EmptyFieldListFilter), "is_reviewer", "is_staff")
    search_fields = ("registrant_id", "handle", "email")
    actions = ("suspend", "lift_suspension", "make_reviewer", "end_reviewing")

    @admin.action(description="Suspend: stop them from writing")
    def suspend(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        if chosen.filter(is_staff=True).exists():
            advice = "Operators were left out. First run: make_operator ADDRESS --revoke"
            self.message_user(request, advice, messages.WARNING)
        users = list(chosen.filter(is_staff=False, suspended_at=None))
        for user in users:
            set_suspended(user, True)
        self.report(request, users, "Suspended")

    @admin.action(description="Lift the suspension")
    def lift_suspension(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        users = list(chosen.filter(suspended_at__isnull=False))
        for user in users:
            set_suspended(user, False)
        self.report(request, users, "Suspension lifted")

    @admin.action(description="Let them review")
    def make_reviewer(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        users = chosen.filter(is_reviewer=False, deleted_at=None)
        self.report(request, list(users), "Made a reviewer")
        users.update(is_reviewer=True)

    @admin.action(description="Stop them from reviewing")
    def end_reviewing(self, request: HttpRequest, chosen: QuerySet[User]) -> None:
        users = chosen.filter(is_reviewer=True)
        self.report(request, list(users), "No longer a reviewer")
        users.update(is_reviewer=False)


class TokenAdmin(Moderated):
    list_display = fields = ("prefix", "user", "label", "is_machine", "created_at", "revoked_at")
    list_filter = (("revoked_at", admin.EmptyFieldListFilter), "is_machine")
    search_fields = ("prefix", "user__handle", "user__registrant_id")
    actions = ("revoke",)

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, chosen: QuerySet[Token]) -> None:
        revoked = [token for token in chosen if revoke_token(token.user, token.pk)]
        self.report(request, revoked, "Revoked")


class SubscriptionAdmin(Moderated):
    list_display = ("public_id", "receiver", "scope", "subject", "level", "since", "paused_at")
    fields = (*list_display, "weekly", "user", "asked_at")
    list_filter = ("scope", ("since", admin.EmptyFieldListFilter))
    search_fields = ("public_id", "email", "user__handle")
    actions = ("end",)

    def receiver(self, subscription: Subscription) -> str:
        """Of a webhook only the host: the rest of its address may be a secret."""
        return subscription.email or f"a webhook at {urlsplit(subscription.url).hostname}"

    @admin.action(description="End")
    def end(self, request: HttpRequest, chosen: QuerySet[Subscription]) -> None:
        self.report(request, list(chosen), "Ended")
        end(chosen)
