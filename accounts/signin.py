"""Who may sign in by e-mail, and the single-use links with which they do."""

from datetime import timedelta
from urllib.parse import urlencode

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from sesame.utils import get_token, get_user

from accounts.addresses import clean_address, fingerprint, mailbox
from accounts.limits import spend
from accounts.mailfiles import remove_mail_to
from accounts.models import Invitation, Letter, User
from accounts.users import new_user

INVITATION_LIFE = timedelta(days=30)
_UNCLAIMED_LIFE = timedelta(days=1)
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
LINKS_TO_AN_ADDRESS_AN_HOUR = 5
LINKS_TO_AN_ADDRESS_A_DAY = 10
LINKS_FOR_A_CLIENT_AN_HOUR = 20
LINKS_AN_HOUR = 500


def ask_for_link(text: str, client: str, next_path: str = "") -> None:
    """Does the same for every address. Whether it gets a letter is settled at sending."""
    address = clean_address(text)
    to, by = fingerprint(mailbox(address)), fingerprint(client)
    limits = [
        (f"by {by}", LINKS_FOR_A_CLIENT_AN_HOUR, _HOUR, "an hour from one network"),
        (f"hourly to {to}", LINKS_TO_AN_ADDRESS_AN_HOUR, _HOUR, "an hour to one address"),
        (f"daily to {to}", LINKS_TO_AN_ADDRESS_A_DAY, _DAY, "a day to one address"),
        ("in all", LINKS_AN_HOUR, _HOUR, "an hour for the whole registry"),
    ]
    with transaction.atomic():
        for key, limit, window, scope in limits:
            spend(f"links {key}", 1, limit, window, f"limit of {limit} sign-in links {scope}")
        Letter.objects.create(email=address, kind=Letter.Kind.SIGN_IN, next_path=next_path)


def invite(text: str) -> str:
    address = clean_address(text)
    with transaction.atomic():
        Invitation.objects.update_or_create(email=address, defaults={"invited_at": timezone.now()})
        Letter.objects.create(email=address, kind=Letter.Kind.INVITATION)
    return address


def _is_admitted(address: str) -> bool:
    since = timezone.now() - INVITATION_LIFE
    return (
        settings.REGISTRY_SIGNUP == "open"
        or User.objects.filter(email=address, last_login__isnull=False).exists()
        or Invitation.objects.filter(email=address, invited_at__gt=since).exists()
    )


def link_for(address: str, next_path: str) -> str | None:
    """None for an address that may not sign in. A new one gets an account, as yet unclaimed."""
    if not _is_admitted(address):
        return None
    # An unclaimed account must outlive its latest link.
    User.objects.filter(email=address, last_login=None).update(joined_at=timezone.now())
    user = User.objects.filter(email=address).first() or new_user(email=address)
    query = f"?{urlencode({'next': next_path}, safe='/')}" if next_path else ""
    return f"{settings.REGISTRY_URL}/sign-in/link/{get_token(user)}/{query}"


def holder_of(token: str) -> User | None:
    """Whom a link would sign in. It changes nothing."""
    user: User | None = get_user(token, update_last_login=False)
    return user if user and user.email and _is_admitted(user.email) else None


def redeem(token: str) -> User | None:
    """A link signs the time of the last sign-in, so moving that time uses up every link."""
    if (user := holder_of(token)) is None:
        return None
    # Of two requests at once, only one finds the time unmoved.
    unmoved = User.objects.filter(pk=user.pk, last_login=user.last_login)
    if not unmoved.update(last_login=timezone.now()):
        return None
    Invitation.objects.filter(email=user.email or "").delete()
    return user


def forget_unclaimed() -> None:
    """Anyone can type anyone's address, so one that never signs in is not kept."""
    now = timezone.now()
    accounts = User.objects.filter(
        email__isnull=False, last_login=None, joined_at__lt=now - _UNCLAIMED_LIFE
    ).filter(handle=None, tokens=None)
    invitations = Invitation.objects.filter(invited_at__lt=now - INVITATION_LIFE)
    for rows in (accounts, invitations):
        for address in rows.values_list("email", flat=True):
            remove_mail_to(str(address))
        rows.delete()
