"""The words of notices, shared by mail and feeds."""

from django.conf import settings

from matching.outcomes import Outcome
from notifications.facts import Facts

_HITS = {
    Outcome.INDEPENDENT_DISCOVERY: (
        "Independent discovery",
        "A later paper states the same idea, and no citation of the dream was found.",
    ),
    Outcome.ADOPTED: ("Adopted from the registry", "A later paper cites the dream as a source."),
}
_REVERSALS = {
    Outcome.ALREADY_KNOWN: "A public source had the idea before the dream's time.",
    Outcome.REFUTED: "The paper is now read as finding against the dream.",
    Outcome.OWN_WORK: "The dream's registrant seems to be among the paper's authors.",
    Outcome.TOO_CLOSE: "The paper falls between the dream's receipt and its proven time.",
    Outcome.CANDIDATE: "The pair is undecided again, and waits for a judge or a reviewer.",
    Outcome.SAME_TOPIC: "The paper is now judged to share the topic, but not the idea.",
    Outcome.UNRELATED: "The paper is now judged to be on another problem.",
}


def marks() -> str:
    """For titles, wherever the registry's hits prove nothing."""
    if settings.REGISTRY_DEMO:
        return "[Example] "
    return "[regtest] " if settings.BITCOIN_NETWORK == "regtest" else ""


def one_line(text: str) -> str:
    """No character of it can end a header, or upset XML or a terminal."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def label(facts: Facts) -> str:
    return _HITS[Outcome(facts["outcome"])][0]


def meaning(facts: Facts) -> str:
    """What the hit is, or why it is none."""
    outcome = Outcome(facts["outcome"])
    if facts["is_hit"]:
        return _HITS[outcome][1]
    if facts["counted_under"]:
        return f"It is counted once, under the earlier near-duplicate {facts['counted_under']}."
    return _REVERSALS.get(outcome, "The pair no longer meets the rules for a hit.")


def basis(facts: Facts) -> str:
    if facts["basis"] == "reviewed":
        return "reviewed by a person who did not register the dream"
    return "machine; no independent reviewer has confirmed it"


def link(facts: Facts) -> str:
    if facts["is_hit"]:
        return f"{settings.REGISTRY_URL}/hits/{facts['dream']}/{facts['paper']}/"
    return f"{settings.REGISTRY_URL}/dreams/{facts['dream']}/#paper-{facts['paper']}"
