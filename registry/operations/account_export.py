"""All that the registry holds of one account, as JSON written a row at a time."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import F
from django.utils import timezone

from accounts.models import User
from dreams.models import Dream, Rating
from matching.models import Verdict
from matching.verdicts import facts_of
from notifications.personal import export_subscriptions
from timestamps.log import body_of
from timestamps.proofs import receipt_for

_ACCOUNT = ("registrant_id", "handle", "email", "author_names", "is_reviewer")
_ACCOUNT_TIMES = ("joined_at", "last_login", "suspended_at")
_DREAM = ("received", "generator", "arm", "control", "was_sealed", "revealed_at")
_DREAM_FATE = ("withdrawn_at", "withdrawal_reason", "redacted_at")
_CHUNK = 200


def _json(value: object) -> str:
    return json.dumps(value, cls=DjangoJSONEncoder)


def export_account(user: User) -> Iterator[str]:
    head = {
        "registry": settings.REGISTRY_URL,
        "exported_at": timezone.now(),
        "account": {name: getattr(user, name) for name in (*_ACCOUNT, *_ACCOUNT_TIMES)},
    }
    yield _json(head).removesuffix("}")
    for name, rows in _sections(user).items():
        yield f',\n"{name}": ['
        for position, row in enumerate(rows):
            yield f"{',' if position else ''}\n{_json(row)}"
        yield "]"
    yield "}\n"


def _sections(user: User) -> dict[str, Iterable[object]]:
    tokens = user.tokens.values("prefix", "label", "is_machine", "created_at", "revoked_at")
    dreams = user.dreams.select_related("entry", "run")
    runs = user.runs.values(
        "received", "details", "idempotency_key", "dream_ids", id=F("public_id")
    )
    ratings = Rating.objects.filter(dream__registrant=user).values(
        "dream__public_id", "useful", "known", "reason", "rated_at"
    )
    reviews = Verdict.objects.filter(reviewer=user).select_related(
        "pair__dream", "pair__paper", "protocol", "entry"
    )
    disputes = user.disputes.values(
        "dream__public_id",
        "arxiv_id",
        "reason",
        "opened_at",
        "closed_at",
        "problem",
        source=F("pair__source"),
    )
    return {
        "tokens": tokens.order_by("pk").iterator(_CHUNK),
        "dreams": map(_dream, dreams.order_by("pk").iterator(_CHUNK)),
        "runs": runs.order_by("pk").iterator(_CHUNK),
        "ratings": map(_about_dream, ratings.order_by("pk").iterator(_CHUNK)),
        "reviews": map(_review, reviews.order_by("pk").iterator(_CHUNK)),
        "disputes": map(_about_dream, disputes.order_by("pk").iterator(_CHUNK)),
        **export_subscriptions(user),
    }


def _about_dream(row: Any) -> dict[str, Any]:
    return {"dream": row.pop("dream__public_id"), **row}


def _dream(dream: Dream) -> dict[str, Any]:
    body, receipt = body_of(dream.seq), receipt_for(dream.entry)
    return {
        "id": dream.public_id,
        "seq": dream.seq,
        "run": dream.run.public_id if dream.run else None,
        **{name: getattr(dream, name) for name in (*_DREAM, *_DREAM_FATE)},
        # As a string, whose UTF-8 is the very bytes that were hashed.
        "body": body.decode() if body else None,
        "receipt": json.loads(receipt.to_bytes()) if receipt else None,
    }


def _review(verdict: Verdict) -> dict[str, Any]:
    return {
        "dream": verdict.pair.dream.public_id,
        "entry": verdict.entry.public_id if verdict.entry else None,
        "made_at": verdict.made_at,
        **facts_of(verdict),
        "reason": verdict.content.get("reason", ""),
    }
