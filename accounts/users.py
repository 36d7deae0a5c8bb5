"""Make, name, suspend and delete accounts."""

import re
import secrets

from django.db import IntegrityError, transaction
from django.utils import timezone

from accounts.mailfiles import remove_mail_to
from accounts.models import Invitation, Letter, User
from common.errors import Refusal

_HANDLE = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
_OPAQUE_ID = re.compile(r"reg[a-z2-7]{13}")


def clean_handle(text: str) -> str:
    handle = text.strip().lower()
    if not _HANDLE.fullmatch(handle) or _OPAQUE_ID.fullmatch(handle):
        raise Refusal(
            422,
            "use 1 to 40 letters, digits, dots, hyphens or underscores, "
            "starting with a letter or digit",
            "handle",
        )
    return handle


def new_user(*, registrant_id: str = "", email: str | None = None) -> User:
    random_part = "".join(secrets.choice("abcdefghijklmnopqrstuvwxyz234567") for _ in range(13))
    user = User(registrant_id=registrant_id or f"reg{random_part}", email=email)
    user.set_unusable_password()
    user.save()
    return user


def set_handle(user: User, text: str) -> None:
    handle = clean_handle(text)
    try:
        with transaction.atomic():
            User.objects.filter(pk=user.pk).update(handle=handle)
    except IntegrityError:
        raise Refusal(409, "somebody else has it", "handle") from None
    user.handle = handle


def find_user(name: str) -> User | None:
    """By handle or by the opaque id in the log."""
    name = name.strip().lower()
    if _OPAQUE_ID.fullmatch(name):
        return User.objects.filter(registrant_id=name).first()
    return User.objects.filter(handle=name).first() if _HANDLE.fullmatch(name) else None


def user_with_handle(handle: str) -> User:
    """Made if new."""
    with transaction.atomic():
        if user := User.objects.filter(handle=clean_handle(handle)).first():
            return user
        user = new_user()
        set_handle(user, handle)
        return user


def set_suspended(user: User, suspended: bool) -> None:
    user.suspended_at = timezone.now() if suspended else None
    user.save(update_fields=["suspended_at"])


def check_may_write(user: User) -> None:
    if user.suspended_at:
        raise Refusal(403, "This account is suspended. Ask the registry's operator.")


def delete_account(user: User) -> None:
    """Dreams stay, under the opaque id alone."""
    with transaction.atomic():
        user.tokens.all().delete()
        if user.email:
            Letter.objects.filter(email=user.email).delete()
            Invitation.objects.filter(email=user.email).delete()
            remove_mail_to(user.email)
        user.handle = user.email = user.last_login = None
        user.author_names = []
        user.is_reviewer = user.is_staff = user.is_superuser = False
        user.deleted_at = timezone.now()
        # A new unusable password ends every session and sign-in link.
        user.set_unusable_password()
        user.save()
