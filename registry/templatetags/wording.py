"""The words that pages use for outcomes, proofs and times, and how they show a text."""

from collections.abc import Iterable
from datetime import datetime

from django import template
from django.utils.html import format_html
from django.utils.safestring import mark_safe

from matching.outcomes import Outcome
from registry.web.pages.prose import as_html, shortened

register = template.Library()

_OUTCOMES = {
    Outcome.INDEPENDENT_DISCOVERY: (
        "Independent discovery",
        "A later paper states the same idea, and no citation of the dream was found.",
    ),
    Outcome.ADOPTED: ("Adopted from the registry", "A later paper cites this dream."),
    Outcome.ALREADY_KNOWN: (
        "Already known",
        "The same idea, and a public source had it before the dream's time.",
    ),
    Outcome.REFUTED: ("Refuted", "A later paper tests the dream and finds against it."),
    Outcome.OWN_WORK: (
        "Own work",
        "The registrant seems to be among the paper's authors, so this is no hit.",
    ),
    Outcome.TOO_CLOSE: (
        "Too close to call",
        "The paper falls between the dream's receipt and its proven time, so this is no hit.",
    ),
    Outcome.CANDIDATE: (
        "Candidate",
        "Close enough to be judged, and not judged yet. Neither a hit nor a miss.",
    ),
    Outcome.SAME_TOPIC: ("Same topic", "A loose match: not found to be the same idea."),
    Outcome.UNRELATED: ("Unrelated", "Judged to be on another problem."),
}
_TONES = {Outcome.REFUTED: "bad", Outcome.CANDIDATE: "info"}


@register.filter
def outcome_tone(outcome: str) -> str:
    """The class of a tag for an outcome that is no hit."""
    return _TONES.get(Outcome(outcome), "")


@register.filter
def outcome_label(outcome: str) -> str:
    return _OUTCOMES[Outcome(outcome)][0]


@register.filter
def outcome_meaning(outcome: str) -> str:
    return _OUTCOMES[Outcome(outcome)][1]


@register.filter
def day(moment: datetime) -> str:
    shown = f"{moment.day} {moment:%b %Y}"
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(), shown)


@register.filter
def minute(moment: datetime) -> str:
    shown = f"{moment.day} {moment:%b %Y, %H:%M} UTC"
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(), shown)


@register.filter
def yes_no(answer: bool | None) -> str:
    return "undecided" if answer is None else "yes" if answer else "no"


@register.filter
def tex(text: str, marked: Iterable[str] = ()) -> str:
    """Safe for any text. Not for an attribute or a title element: it writes MathML."""
    return mark_safe(as_html(text, marked))


@register.filter
def short(text: str, limit: int) -> str:
    return shortened(text, limit)


@register.simple_tag(takes_context=True)
def section_link(context: template.Context, path: str, label: str) -> str:
    request = context.get("request")
    current = ' aria-current="true"' if request and request.path.startswith(path) else ""
    return format_html('<a href="{}"{}>{}</a>', path, mark_safe(current), label)
