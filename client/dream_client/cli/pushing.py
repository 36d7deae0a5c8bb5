"""`dream push`."""

import sys
from argparse import Namespace
from dataclasses import asdict

from dream_client.cli.review import Questions, show_offer
from dream_client.cli.terminal import counted, one_line, say, say_json, warn
from dream_client.client import Client
from dream_client.offer import (
    Offer,
    describe_risks,
    hold_back_risky,
    numbered_nights,
    public_part,
)
from dream_client.privacy import find_risks
from dream_client.sending import PushReport


def push(client: Client, options: Namespace) -> int:
    if options.dry_run:
        return _dry_run(client, options)
    questions = Questions(sys.stderr if options.json else sys.stdout)
    report = client.push(
        options.path,
        seal=options.seal,
        verdicts=options.verdicts,
        generator=options.generator,
        drop_pending=options.drop_pending,
        review=hold_back_risky if options.yes else questions,
        wait=options.wait,
    )
    if options.json:
        say_json(asdict(report))
    else:
        _show_report(report)
    for problem in report.problems:
        warn(f"dream: {problem}")
    return 1 if report.problems else 0


def _dry_run(client: Client, options: Namespace) -> int:
    def review(offer: Offer) -> Offer:
        chosen = hold_back_risky(offer) if options.yes else offer
        if options.json:
            _warn_of_risks(chosen)
        else:
            show_offer(chosen, sys.stdout)
        if offer.sent_before:
            warn(f"Left out, as pushed before: {counted(offer.sent_before, 'dream')}")
        if chosen.declined_before:
            warn(f"Left out, as declined before: {counted(chosen.declined_before, 'dream')}")
        return chosen

    owed = client.preview(
        options.path,
        seal=options.seal,
        verdicts=options.verdicts,
        generator=options.generator,
        drop_pending=options.drop_pending,
        review=review,
    )
    if options.json:
        say_json(owed)
    else:
        dreams = counted(sum(len(run["dreams"]) for run in owed["runs"]), "dream")
        say(f"A push would send {dreams} in {counted(len(owed['runs']), 'run')}. Nothing was sent.")
    return 0


def _warn_of_risks(offer: Offer) -> None:
    for run, (night, numbered) in enumerate(numbered_nights(offer), 1):
        parts = {f"run {run}": night.details.filled()}
        parts |= {f"dream {number}": public_part(dream) for number, dream in numbered}
        for name, fields in parts.items():
            if risks := find_risks(fields):
                warn(f"Warning: {name}: {describe_risks(risks)}")


def _show_report(report: PushReport) -> None:
    for dream in report.dreams:
        say(f"{dream.url}  {'(sealed) ' if dream.sealed else ''}{one_line(dream.title)}")
    if report.runs:
        say(f"Registered {counted(len(report.dreams), 'dream')} in {counted(report.runs, 'run')}.")
    elif not report.problems:
        say("Nothing new was sent." if not report.ratings else "No new dream was sent.")
    for number, noun, fate in (
        (report.ratings, "rating", "sent"),
        (report.sent_before, "dream", "pushed before"),
        (len(report.held_back), "item", "held back; push without --yes to decide yourself"),
        (report.declined_before, "dream", "skipped, as you declined or cut them before"),
        (report.receipts, "receipt", "checked and kept"),
        (report.awaiting_receipt, "receipt", "not here yet; left to the next push or status"),
        (report.pending_runs, "run", "kept on disk; the next push will try again"),
    ):
        if number:
            say(f"{counted(number, noun)} {fate}.")
