"""A link with which an outsider reviews one pair, once."""

from datetime import timedelta

from django.conf import settings
from django.core import signing

from matching.models import Pair, Verdict

VALID_FOR = timedelta(days=30)
_SALT = "review invitation"


def _guest_reviews(pair: Pair) -> int:
    return pair.history.filter(by=Verdict.By.GUEST).exclude(matcher_grade="").count()


def invitation_url(pair: Pair) -> str:
    token = signing.dumps([pair.key.hex, _guest_reviews(pair)], salt=_SALT)
    return f"{settings.REGISTRY_URL}/review/invited/{token}/"


def invited_pair(token: str) -> Pair | None:
    """None if the link is false, old or used."""
    try:
        key, reviews = signing.loads(token, salt=_SALT, max_age=VALID_FOR)
    except signing.BadSignature:
        return None
    pair = Pair.objects.exclude(dream__connection="").filter(key=key).first()
    return pair if pair and _guest_reviews(pair) == reviews else None
