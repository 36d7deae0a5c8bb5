"""Django's admin, with this site's own way of signing in."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Token, User
from dreams.models import Dream
from matching.models import Dispute
from notifications.models import Subscription
from registry.web.account.access import user_of
from registry.web.account.signing_in import sign_out
from registry.web.operator.access import is_operator
from registry.web.operator.people import SubscriptionAdmin, TokenAdmin, UserAdmin
from registry.web.operator.texts import DisputeAdmin, DreamAdmin, EntryAdmin
from timestamps.models import Entry


class ModerationSite(admin.AdminSite):
    site_header = site_title = "Dream Registry"
    index_title = "Moderation"

    def has_permission(self, request: HttpRequest) -> bool:
        return is_operator(request)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if is_operator(request):
            return redirect("admin:index")
        if user_of(request):
            raise PermissionDenied("This is for operators who signed in with a mailed link.")
        return redirect_to_login(request.GET.get("next") or "/admin/")

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return sign_out(request)

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        raise Http404("There are no passwords here.")


site = ModerationSite()
site.disable_action("delete_selected")
site.register(User, UserAdmin)
site.register(Token, TokenAdmin)
site.register(Subscription, SubscriptionAdmin)
site.register(Dream, DreamAdmin)
site.register(Entry, EntryAdmin)
site.register(Dispute, DisputeAdmin)
