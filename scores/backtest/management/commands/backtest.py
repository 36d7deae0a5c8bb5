import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from common.commands import ReportingCommand
from matching.judge.asking import configured_judge
from matching.matcher import Matcher, local_matcher
from scores.backtest import candidates, files
from scores.backtest.answers import Answer, read_answers
from scores.backtest.document import document
from scores.backtest.ideas import MARGIN_DAYS, SEED, Dates, IdeaSet, names_of, read_set
from scores.backtest.running import Backtest, Result
from scores.backtest.wording import summary


def _date(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if moment is None or not 1900 <= moment.year <= 9000:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2024-09-06")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _between(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most:,}")
        return int(text)

    return number


def _seed(text: str) -> str:
    if not re.fullmatch(r"[ -~]{1,100}", text):
        raise ArgumentTypeError("must be 1 to 100 plain characters")
    return text


class Command(ReportingCommand):
    help = "Score sets of ideas against the papers held, as if registered on a past date."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("ideas", metavar="IDEAS", type=Path, nargs="+", help="anything that `dream push` reads")
        add(
            "--frozen",
            metavar="DATE",
            type=_date,
            action="append",
            required=True,
            help="by when the ideas existed: once for all sets, or once for each in their order",
        )
        add("--out", metavar="DIR", type=Path, help="default: a folder in REGISTRY_HOME/backtests")
        add(
            "--answers",
            metavar="FILE",
            type=Path,
            action="append",
            help="an answered file of candidates; may be given more than once",
        )
        add(
            "--margin",
            metavar="DAYS",
            type=_between(0, 36_500),
            default=MARGIN_DAYS,
            help="a match this soon after DATE counts as already known (default: %(default)s)",
        )
        add("--sample", metavar="N", type=_between(1, 10**9), help="draw N ideas of each set")
        add("--decoys", metavar="N", type=_between(0, 100), default=1, help="for each idea (1)")
        add("--seed", type=_seed, default=SEED, help="of sample and decoys (default: %(default)s)")

    def handle(self, *args: Any, **options: Any) -> None:
        sets = self._read_sets(options)
        given = read_answers(options["answers"] or [])
        first = f"{'+'.join(each.name for each in sets)[:120]}-{sets[0].dates.frozen:%Y-%m-%d}"
        folder = Path(options["out"] or settings.REGISTRY_HOME / "backtests" / first)
        files.prepare(folder)
        judge, show = configured_judge(), options["verbosity"] > 0
        backtest = Backtest(
            Matcher(local_matcher()), judge, options["seed"], options["decoys"], show
        )
        results, stopped = backtest.run(sets, given)
        if options["answers"]:
            self._check_answers(given, results)
        found = document(backtest, results)
        files.write_report(folder, found)
        lines = [summary(found), "", f"The report is {folder / 'report.html'}"]
        # Without a judge, a reader may overrule the matcher's own marks as well.
        waiting = candidates.rows(
            pair
            for result in results
            for pair, finding in result.asked.items()
            if (finding.same_idea if judge else finding.answer) is None
        )
        written = files.write_candidates(folder, waiting) if waiting or not judge else []
        if waiting:
            lines.append(
                f"Pairs to answer: {len(waiting):,}, in {' or '.join(map(str, written))}. Hand "
                "over that file alone, then run this command again with --answers FILE."
            )
        self.report(options, found.as_json() | {"out": str(folder)}, "\n".join(lines))
        if stopped:
            raise CommandError(f"The judge stopped: {stopped}. Run the command again to go on.")

    def _read_sets(self, options: Mapping[str, Any]) -> list[IdeaSet]:
        paths, frozen = options["ideas"], options["frozen"]
        if len(frozen) not in (1, len(paths)):
            raise CommandError(
                f"Give --frozen once, or once for each set: {len(paths)}, not {len(frozen)} times."
            )
        sets = [
            read_set(path, name, Dates(date, options["margin"]), options["seed"], options["sample"])
            for path, name, date in zip(paths, names_of(paths), frozen * len(paths), strict=False)
        ]
        for remark in (remark for each in sets for remark in each.remarks):
            self.stderr.write(remark)
        return sets

    def _check_answers(self, given: Mapping[str, Answer], results: Sequence[Result]) -> None:
        asked = {candidates.pair_name(pair) for result in results for pair in result.asked}
        strays = sorted(given.keys() - asked)
        if asked and not given:
            raise CommandError("No pair is answered in the file that --answers names.")
        if strays and len(strays) == len(given):
            raise CommandError(
                "None of the answers is to a candidate of this run. Use the ideas, dates, margin, "
                "sample, seed and papers that the candidates were made with."
            )
        if strays:
            self.stderr.write(
                f"Answers left out, as their pairs are no candidates of this run: {len(strays):,}, "
                f"such as {strays[0][:40]!r}."
            )
