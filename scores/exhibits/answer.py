"""The headline in sentences, saying no more than the evidence does."""

from scores.exhibits.words import count, lift_text, number, percent, times
from scores.report.rates import FEWEST_IDEAS, Finding, Lift, Rate
from scores.report.shape import Headline

_VERDICTS: dict[Finding, str] = {
    "too_few": "It is too early to say whether dreams beat chance.",
    "above": "Dreams anticipated papers more often than decoys did.",
    "below": "Dreams anticipated papers less often than decoys did.",
    "no_difference": "So far, dreams have not been shown to beat chance.",
    "open": "Whether dreams beat chance depends on candidates that nobody has judged yet.",
}
_MIRROR: dict[Finding, str] = {
    "above": "Dreams match later papers more often than earlier ones",
    "below": "Dreams match later papers less often than earlier ones",
    "no_difference": "Dreams have not been shown to match later papers more than earlier ones",
    "open": "Whether dreams match later papers more than earlier ones is still open",
}


def verdict(headline: Headline) -> str:
    if headline.lift.finding == "above" and headline.easy_null:
        return "Dreams did better than their decoys, but the decoys are too easy to beat."
    if headline.lift.finding == "above" and headline.with_donors.finding != "above":
        return "Dreams beat their decoys only if papers that match a decoy's donor are set aside."
    if headline.lift.finding == "above" and headline.mirror.finding in ("below", "no_difference"):
        return "Dreams beat their decoys, but are not shown to match the future more than the past."
    return _VERDICTS[headline.lift.finding]


def _share(rate: Rate) -> str:
    if rate.is_open:
        return f"between {percent(rate.least)} and {percent(rate.most)}"
    return percent(rate.value)


def _interval(lift: Lift) -> str:
    if lift.high is None:
        return f"95% interval from {times(lift.low)} up"
    return f"95% interval {times(lift.low)} to {times(lift.high)}"


def rate_beside_null(headline: Headline) -> str:
    rate, lift = headline.rate, headline.lift
    if not headline.dreams:
        return "No dream has been registered yet."
    if headline.days is None:
        return (
            f"Of {count(headline.dreams, 'dream')}, fewer than {FEWEST_IDEAS} distinct ones have "
            "been followed for long enough to give a hit rate."
        )
    # Unless every dream was followed that long, the rate is not a count of these dreams.
    censored = rate.hits + (rate.at_risk or 0) < rate.of
    found = "By Kaplan-Meier's estimate, within" if censored else "Within"
    found += f" {headline.days} days, a later paper independently stated {_share(rate)} of "
    found += count(headline.dreams, "dream")
    interval = f"95% interval {percent(rate.low)} to {percent(rate.high)}"
    if rate.is_open:
        found += ", depending on how candidates are judged"
        found += f" (as judged so far {percent(rate.value)}, {interval})." if rate.hits else "."
    else:
        found += f" ({interval})."
    if lift.finding == "too_few":
        return f"{found} There are too few decoys yet to say what chance would give."
    if lift.dreams.of == rate.of:
        found += f" Decoys, which stand for chance, had {_share(lift.null)}"
    else:
        found += f" The {lift.dreams.of:,} dreams that have decoys had {_share(lift.dreams)}, and "
        found += f"the decoys, which stand for chance, {_share(lift.null)}"
    if lift.is_open or not (lift.dreams.hits or lift.null.hits):
        return f"{found}."
    size = "no upper limit to the lift" if lift.value is None else f"a lift of {times(lift.value)}"
    return f"{found}: {size} ({_interval(lift)})."


def hits_beside_chance(headline: Headline) -> str:
    if not headline.dreams:
        return ""
    found = "There is no hit yet."
    if headline.hits:
        had = "has" if headline.hits == 1 else "have"
        found = f"{count(headline.hits, 'idea')} {had} had a hit"
        found += ", provisional and unreviewed ones included."
    if headline.hits_by_chance is not None:
        expected = number(headline.hits_by_chance)
        if (most := headline.hits_by_chance_at_most or 0) > headline.hits_by_chance:
            expected += f" to {number(most)}"
        found += (
            f" Of the dreams with decoys, near-duplicates included, {headline.hits_compared:,} had "
            f"a discovery while followed, where chance would give {expected}."
        )
    if waiting := headline.awaiting_judgement:
        found += f" Candidates still await judgement for {count(waiting, 'dream')}."
    return found


def with_donors(headline: Headline) -> str:
    lift = headline.with_donors
    if lift.finding == "too_few" or lift.null.hits == headline.lift.null.hits:
        return ""
    return (
        "That leaves out a decoy's matches to the papers of the dreams it was made from. With "
        f"those, decoys had {_share(lift.null)}, and the lift is {lift_text(lift)}."
    )


def future_beside_past(mirror: Lift) -> str:
    if mirror.finding == "too_few":
        return ""
    shares = f"{_share(mirror.dreams)} after their date, {_share(mirror.null)} before it"
    return f"{_MIRROR[mirror.finding]}: {shares}, among equal numbers of papers."


def sentences(headline: Headline) -> list[str]:
    said = [verdict(headline), rate_beside_null(headline), with_donors(headline)]
    said += [hits_beside_chance(headline), future_beside_past(headline.mirror)]
    return [sentence for sentence in said if sentence]
