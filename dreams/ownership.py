"""What only a dream's owner may do: reveal, withdraw and rate it."""

from datetime import datetime

from pydantic import ValidationError

from accounts.models import User
from common.errors import Refusal
from dream_client.content import DreamContent, explain
from dream_client.record import Malformed, body_content, sha256
from dreams import projection
from dreams.models import Dream, Rating
from timestamps.log import appending
from timestamps.models import Body


def _check_owner(user: User, dream: Dream) -> None:
    if dream.registrant_id != user.pk:
        raise Refusal(403, "Only the dream's registrant may do that.")
    dream.refresh_from_db()
    if dream.redacted_at:
        raise Refusal(410, "This dream's text was removed by the operator.")


def read_body(body: bytes) -> DreamContent:
    try:
        return DreamContent.model_validate(body_content(body))
    except Malformed as error:
        raise Refusal(422, str(error), "body") from None
    except ValidationError as error:
        raise Refusal(422, f"it is not a dream ({explain(error)})", "body") from None


def reveal(user: User, dream: Dream, body: bytes, example_time: datetime | None = None) -> None:
    """The dream keeps its date. Revealing it twice changes nothing."""
    with appending(example_time) as log:
        _check_owner(user, dream)
        if not dream.was_sealed:
            raise Refusal(409, "This dream was never sealed.")
        if sha256(body) != dream.entry.record.body_sha256:
            raise Refusal(422, "its hash is not the one that was sealed", "body")
        if dream.revealed_at:
            return
        projection.fill(dream, read_body(body).filled(), bytes(log.identity.secret))
        if user.dreams.filter(text_key=dream.text_key, redacted_at__isnull=False).exists():
            raise Refusal(410, "The same text was removed by the operator.")
        record = log.add("reveal", registrant=user.registrant_id, refers_to=dream.public_id)
        Body.objects.create(entry_id=dream.seq, data=body)
        dream.revealed_at = record.received
        dream.save()
        projection.link([dream])


def withdraw(user: User, dream: Dream, reason: str, example_time: datetime | None = None) -> None:
    """The dream stays, marked, and in every denominator. The first reason stands."""
    with appending(example_time) as log:
        _check_owner(user, dream)
        if not dream.withdrawn_at:
            content = {"reason": reason}
            record = log.add(
                "withdrawal", content, registrant=user.registrant_id, refers_to=dream.public_id
            )
            projection.apply_withdrawal(dream, record, content)


def rate(user: User, dream: Dream, useful: bool, known: bool | None, reason: str) -> None:
    """A daemon's two ticks come with `known`, and need no words."""
    _check_owner(user, dream)
    if not useful and not reason and known is None:
        raise Refusal(422, "say why the dream is not useful", "reason")
    last = dream.ratings.last()
    if last is None or (last.useful, last.known, last.reason) != (useful, known, reason):
        Rating.objects.create(dream=dream, useful=useful, known=known, reason=reason)
