"""API tokens. They are random, so a fast hash keeps them as safe as a slow one would."""

import hashlib
import secrets

from django.utils import timezone

from accounts.models import Token, User

_PREFIX = "dream_"
_SHOWN_CHARACTERS = len(_PREFIX) + 6


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_token(user: User, label: str = "", *, machine: bool = False) -> str:
    """The only time that the token itself is known."""
    secret = _PREFIX + secrets.token_hex(24)
    Token.objects.create(
        user=user,
        sha256=_hash(secret),
        prefix=secret[:_SHOWN_CHARACTERS],
        label=label,
        is_machine=machine,
    )
    return secret


def find_token(secret: str) -> Token | None:
    live = Token.objects.filter(revoked_at=None, user__deleted_at=None).select_related("user")
    return live.filter(sha256=_hash(secret.strip())).first()


def revoke_token(user: User, token_id: int) -> bool:
    return bool(user.tokens.filter(pk=token_id, revoked_at=None).update(revoked_at=timezone.now()))
