"""From one set's results to its report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scores.backtest.highlights import best_matches, idea_row
from scores.backtest.holdings import caveats
from scores.backtest.running import Result
from scores.backtest.scoring import Scored, first_hits
from scores.backtest.shape import Answered, Papers, SetReport
from scores.exhibits.words import lift_text
from scores.report import Report, report
from scores.report.rates import FEWEST_IDEAS, Rate, share
from scores.trials import Trial


def known_share(trials: Sequence[Trial]) -> Rate:
    dreams = [trial for trial in trials if trial.kind == "dream"]
    known = np.array([trial.state == "already_known" for trial in dreams])
    _, clusters = np.unique([trial.cluster for trial in dreams], return_inverse=True)
    return share(known, clusters, np.array([trial.prior_unjudged for trial in dreams])).rate()


def set_report(result: Result) -> SetReport:
    dates, reach = result.ideas.dates, result.reach
    trials = [each.trial for each in result.scored]
    dreams = [each for each in result.scored if each.entrant.kind == "dream"]
    priors = [each.prior for each in dreams if each.prior]
    hits = [each.hit for each in first_hits(dreams) if each.hit]
    answerers = Counter(found.answer.by for found in result.asked.values() if found.answer)
    statistics = _without_adoption(report(trials))
    return SetReport(
        name=result.ideas.name,
        frozen=dates.frozen,
        margin_days=dates.margin_days,
        clock_starts=dates.start,
        followed_days=int(reach.followed_days),
        in_file=result.ideas.held,
        dreams=len(dreams),
        already_known=len(priors),
        known_by_margin=sum(prior.date > dates.frozen for prior in priors),
        known_share=known_share(trials),
        hits=len(hits),
        hits_reviewed=sum(hit.finding.reviewed for hit in hits),
        lead_days=sorted((hit.date - dates.frozen).days for hit in hits),
        refuted=sum(any(m.refutes and m.date > dates.start for m in d.matches) for d in dreams),
        candidates=len(result.asked),
        unanswered=len(result.asked) - answerers.total(),
        answered=[
            Answered.model_validate({"name": by.name, "kind": by.kind, "pairs": pairs})
            for by, pairs in answerers.most_common()
        ],
        papers=Papers(
            before=reach.before,
            in_margin=reach.in_margin,
            after=reach.after,
            mirrored=max(trial.mirror.papers if trial.mirror else 0 for trial in trials),
        ),
        caveats=[*_caveats(result, dreams, statistics), *caveats(reach, dates)],
        best=best_matches(dreams, dates),
        ideas=[idea_row(each, dates) for each in result.scored],
        statistics=statistics,
    )


def _without_adoption(found: Report) -> Report:
    """These ideas have no ids to cite. What cannot be seen has no rate, not one of zero."""
    return replace(
        found,
        series=[one for one in found.series if one.outcome != "adoption"],
        leads=[one for one in found.leads if one.outcome != "adoption"],
        curves=[one for one in found.curves if one.name != "adoption"],
        comparisons=[
            replace(one, groups=[replace(group, adoption=Rate()) for group in one.groups])
            for one in found.comparisons
        ],
    )


def _caveats(result: Result, dreams: Sequence[Scored], statistics: Report) -> list[str]:
    counts, said = statistics.counts, []
    if unjudged := sum(found.same_idea is None for found in result.asked.values()):
        said.append(
            f"Candidates that nobody has judged: {unjudged:,}. They are neither hits nor misses, "
            "so the counts may change either way."
        )
    if counts.ideas < FEWEST_IDEAS:
        said.append(
            f"With fewer than {FEWEST_IDEAS} distinct ideas there are counts, but no rates."
        )
    if counts.with_decoys < counts.dreams:
        said.append(
            f"Ideas without a decoy, and so left out of that lift: "
            f"{counts.dreams - counts.with_decoys:,}. A decoy needs an idea with more than a "
            "connection, and other such ideas in its area."
        )
    if counts.donor_matches:
        said.append(
            f"Decoys that match the paper of an idea that gave them a part: "
            f"{counts.donor_matches:,}. The lift over decoys leaves those matches out. With them "
            f"it is {lift_text(statistics.headline.with_donors)}."
        )
    if statistics.headline.easy_null:
        said.append(
            "The decoys are shorter than the ideas, or further from the literature. A lift over "
            "them may be too high."
        )
    dated = [match for each in dreams if (match := each.prior or each.hit)]
    if unchecked := sum(not match.version_checked for match in dated):
        said.append(
            f"Matches to a revised paper whose earlier text is not held or not judged: "
            f"{unchecked:,}. They take the earlier date, though the idea may have come later."
        )
    return said
