"""Who may use the admin. Only a command on the server changes that."""

from django.db import transaction
from django.utils import timezone

from accounts.addresses import clean_address
from accounts.models import User
from accounts.signin import link_for
from accounts.users import new_user
from common.errors import RegistryError


def appoint(text: str) -> str:
    """Makes the account if it is new. Returns a sign-in link, which works before mail does."""
    address = clean_address(text)
    with transaction.atomic():
        user = User.objects.filter(email=address).first() or new_user(email=address)
        # An account that has never signed in would be forgotten, or need an invitation.
        claimed = user.last_login or timezone.now()
        User.objects.filter(pk=user.pk).update(is_staff=True, suspended_at=None, last_login=claimed)
        link = link_for(address, "/admin/")
    assert link
    return link


def dismiss(text: str) -> None:
    if not User.objects.filter(email=clean_address(text), is_staff=True).update(is_staff=False):
        raise RegistryError(f"{text} is no operator")
