"""Put the reports of all sets together, with what it takes to make them again."""

from collections.abc import Sequence

from django.utils import timezone

from matching import retrieval
from matching.controls import recipe
from scores.backtest.comparing import compare
from scores.backtest.reporting import set_report
from scores.backtest.running import Backtest, Result
from scores.backtest.shape import Document


def document(backtest: Backtest, results: Sequence[Result]) -> Document:
    trials = {each.ideas.name: [one.trial for one in each.scored] for each in results}
    return Document(
        format=1,
        retrospective=True,
        made_at=timezone.now().replace(microsecond=0),
        seed=backtest.seed,
        method={
            "matcher": backtest.matcher.local.describe(),
            "retrieval_depths": retrieval.DEPTHS,
            "decoys": {**recipe.describe(), "each": backtest.decoys_each},
            "judge": backtest.judge.description if backtest.judge else None,
        },
        comparison=compare(trials) if len(results) > 1 else None,
        sets=[set_report(each) for each in results],
    )
