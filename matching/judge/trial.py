"""Try a judge on labelled candidates, and say whether it is good enough."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from common.progress import progress_bar
from matching.engine.texts import Article, Idea
from matching.judge.asking import Judge
from matching.judge.prompt import Undecided
from matching.judge.spending import JudgeUnavailable
from matching.proportions import Share

LEAST_PRECISION = 0.7
LEAST_RECALL = 0.4
# Precision says nothing where there is hardly a wrong pair to accept.
LEAST_OTHER_PAIRS = 20
RULE = (
    f"Good enough means that the whole interval of precision lies above {LEAST_PRECISION} and that "
    f"of recall above {LEAST_RECALL}, with {LEAST_OTHER_PAIRS} or more pairs that are not the same "
    "idea. Not good enough means that either interval lies wholly below."
)


@dataclass
class Trial:
    judge: Judge
    truths: Sequence[bool]
    # For each candidate that was asked about, in order. None is undecided.
    answers: list[bool | None] = field(default_factory=list)
    stopped: str | None = None

    @property
    def precision(self) -> Share:
        accepted = [truth for truth, answer in self._asked() if answer]
        return Share(sum(accepted), len(accepted))

    @property
    def recall(self) -> Share:
        """An undecided pair counts as one that the judge did not find."""
        found = [bool(answer) for truth, answer in self._asked() if truth]
        return Share(sum(found), len(found))

    @property
    def finding(self) -> str:
        precision, recall = self.precision.interval, self.recall.interval
        if precision[1] < LEAST_PRECISION or recall[1] < LEAST_RECALL:
            return "not good enough"
        others = len(self.answers) - self.recall.of
        proven = precision[0] >= LEAST_PRECISION and recall[0] >= LEAST_RECALL
        return "good enough" if proven and others >= LEAST_OTHER_PAIRS else "too few to tell"

    def _asked(self) -> list[tuple[bool, bool | None]]:
        return list(zip(self.truths, self.answers, strict=False))

    def figures(self) -> dict[str, Any]:
        calls = self.judge.calls
        return {
            "model": self.judge.description["model"],
            "candidates": len(self.truths),
            "asked": len(self.answers),
            "undecided": self.answers.count(None),
            "precision": self.precision.figures(),
            "recall": self.recall.figures(),
            "calls": len(calls),
            "tokens": sum(call.tokens_in + call.tokens_out for call in calls),
            "usd": round(sum(call.usd for call in calls), 6),
            "stopped": self.stopped,
            "finding": self.finding,
            "rule": RULE,
        }

    def text(self) -> str:
        figures = self.figures()
        lines = [
            "The judge, {model}, on {asked} of {candidates} candidates".format_map(figures),
            f"Precision   {self.precision}",
            f"Recall      {self.recall}",
            f"Undecided   {figures['undecided']}",
            "Cost        ${usd:.4f}: {calls} new calls, {tokens:,} tokens".format_map(figures),
        ]
        if self.stopped:
            lines.append(f"It stopped early: {self.stopped}. Its answers so far are kept.")
        return "\n".join([*lines, "", f"Finding: {self.finding}. {RULE}"])


def try_judge(
    judge: Judge, pairs: Sequence[tuple[Idea, Article]], truths: Sequence[bool], *, show: bool
) -> Trial:
    trial = Trial(judge, truths)
    with progress_bar("Judging", len(pairs), " pairs", show=show) as bar:
        for idea, article in pairs:
            try:
                trial.answers.append(judge.ask(idea, article).same_idea)
            except Undecided:
                trial.answers.append(None)
            except JudgeUnavailable as error:
                trial.stopped = str(error)
                break
            bar.update()
    return trial
