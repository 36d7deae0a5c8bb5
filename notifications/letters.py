"""The subject and text of each mail."""

import textwrap
from collections.abc import Sequence
from datetime import datetime

from django.conf import settings
from django.utils.text import Truncator

from notifications import wording
from notifications.models import Delivery, Level, Notice, Subscription
from notifications.subscribing import UNCONFIRMED_LIFE, topic_of
from notifications.wording import counted, one_line

_WIDTH = 72
_MOST_IN_FULL = 30
# How the subject and the text begin.
_OPENINGS: dict[str, tuple[str, str]] = {
    Notice.Kind.FOUND: ("Hit", ""),
    Notice.Kind.REVERSED: (
        "Correction, no longer a hit",
        "Correction: a hit that we told you of is reversed. ",
    ),
    Notice.Kind.RESTORED: ("A hit again", "A hit that we told you was reversed counts again. "),
    Notice.Kind.CHANGED: (
        "Correction, another kind of hit",
        "Correction: a hit that we told you of still counts, but as another kind. ",
    ),
}


def _paragraph(text: str, label: str = "") -> str:
    start = f"  {label:<13}" if label else ""
    return textwrap.fill(
        one_line(text),
        _WIDTH,
        initial_indent=start,
        subsequent_indent=" " * len(start),
        break_long_words=len(max(text.split(), key=len, default="")) > 500,
        break_on_hyphens=False,
    )


def unsubscribe_link(subscription: Subscription) -> str:
    return f"{settings.REGISTRY_URL}/unsubscribe/{subscription.key}/"


def _choices(subscription: Subscription) -> list[str]:
    return [
        _paragraph(Level(subscription.level).label, "Which hits:"),
        _paragraph("In a digest on Mondays" if subscription.weekly else "At once", "When:"),
    ]


def confirmation(subscription: Subscription) -> tuple[str, str]:
    parts = [
        _paragraph(
            "Somebody, probably you, asked the Dream Registry to tell this address of hits on "
            f"{topic_of(subscription).dreams_named}. A hit is a paper that states or cites an "
            "idea that was registered before it."
        ),
        "\n".join(_choices(subscription)),
        "To agree, open this link and press the button:",
        f"{settings.REGISTRY_URL}/subscribe/confirm/{subscription.key}/",
        _paragraph(
            "If you did not ask, do nothing. You will get no notices, and the address will be "
            f"forgotten after {UNCONFIRMED_LIFE.days} days."
        ),
    ]
    return "Confirm your subscription to the Dream Registry", "\n\n".join(parts) + "\n"


def _story(notice: Notice, *, alone: bool) -> str:
    facts, pair = notice.facts, notice.hit.pair
    opening = _OPENINGS[notice.kind][1]
    named = f"{wording.label(facts)}. " if facts["is_hit"] else ""
    dated = datetime.fromisoformat(facts["paper_date"])
    withdrawn = ", withdrawn by its registrant" if pair.dream.withdrawn_at else ""
    rows = [
        _paragraph(f"{pair.dream.heading} ({facts['dream']}{withdrawn})", "Dream:"),
        _paragraph(
            f"{pair.work.title} (arXiv:{facts['paper']}, {dated.day} {dated:%b %Y})", "Paper:"
        ),
    ]
    if facts["is_hit"]:
        rows.append(_paragraph(counted(facts["lead_days"], "day"), "Lead time:"))
    rows.append(_paragraph(wording.basis(facts), "Basis:"))
    if facts["provisional"]:
        rows.append(_paragraph(" ".join(facts["provisional_because"]), "Provisional:"))
    parts = [_paragraph(opening + named + wording.meaning(facts)), "\n".join(rows)]
    if alone and notice.kind == Notice.Kind.FOUND and pair.dream.title and pair.dream.connection:
        parts.append(_paragraph(f"The dream says: {Truncator(pair.dream.connection).chars(600)}"))
    invitation = "The evidence, and how to verify or dispute it:\n" if alone else "  "
    return "\n\n".join([*parts, invitation + wording.link(facts)])


def _brief(notice: Notice) -> str:
    facts = notice.facts
    if not facts["is_hit"]:
        return f"No longer a hit:\n  {wording.link(facts)}"
    basis = facts["basis"] + (", provisional" if facts["provisional"] else "")
    lead = counted(facts["lead_days"], "day")
    return f"{wording.label(facts)} ({basis}), lead {lead}:\n  {wording.link(facts)}"


def _footer(subscription: Subscription) -> str:
    reason = f"You get this because you follow hits on {topic_of(subscription).label}."
    lines = [
        "-- ",
        _paragraph(reason),
        f"Change it: {settings.REGISTRY_URL}/subscribe/manage/{subscription.key}/",
        f"Unsubscribe: {unsubscribe_link(subscription)}",
    ]
    return "\n".join(lines) + "\n"


def _tally(notices: Sequence[Notice]) -> str:
    found = sum(notice.kind == Notice.Kind.FOUND for notice in notices)
    numbers = {"hit": found, "correction": len(notices) - found}
    return " and ".join(counted(number, thing) for thing, number in numbers.items() if number)


def news(delivery: Delivery, notices: Sequence[Notice]) -> tuple[str, str]:
    if delivery.kind == Delivery.Kind.NOTICE:
        [notice] = notices
        opening = _OPENINGS[notice.kind][0]
        if notice.facts["is_hit"] and notice.facts["provisional"]:
            opening += " (provisional)"
        subject = f"{opening}: {Truncator(notice.hit.pair.dream.heading).chars(90)}"
        parts = [_story(notice, alone=True)]
    else:
        weekly = delivery.kind == Delivery.Kind.DIGEST
        subject = f"{'Your week' if weekly else 'Summary'}: {_tally(notices)}"
        when = "since your last digest" if weekly else "that came together, as after a backfill"
        # Corrections first: they must not be lost at the end of a long list.
        ordered = sorted(notices, key=lambda notice: notice.kind == Notice.Kind.FOUND)
        stories = [_story(notice, alone=False) for notice in ordered[:_MOST_IN_FULL]]
        parts = [_paragraph(f"The Dream Registry has {_tally(notices)} for you {when}.")]
        parts += [f"{'-' * _WIDTH}\n{story}" for story in stories]
        if rest := ordered[_MOST_IN_FULL:]:
            parts += [f"{'-' * _WIDTH}\nAnd {len(rest):,} more:", "\n".join(map(_brief, rest))]
    if settings.REGISTRY_DEMO or settings.BITCOIN_NETWORK == "regtest":
        parts.insert(0, "This registry is a demonstration or a test. Its hits prove nothing.")
    return subject, "\n\n".join([*parts, _footer(delivery.subscription)])
