import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from pydantic import BaseModel, ValidationError

from common.commands import ReportingCommand
from dream_client.clone import open_log
from dream_client.content import explain
from dream_client.errors import ClientError
from dream_client.record import Malformed
from matching.controls.listing import ListedDecoy, listed
from matching.controls.models import Decoy
from matching.controls.remaking import compare, read_log, remake
from matching.engine.embedding import ModelUnavailable
from matching.matcher import Matcher, local_matcher


class Page(BaseModel):
    items: list[ListedDecoy]


def _read(paths: list[Path]) -> list[ListedDecoy]:
    found = []
    for path in paths:
        try:
            found += Page.model_validate_json(path.read_bytes()).items
        except OSError as error:
            raise CommandError(f"{path} cannot be read: {error.strerror}") from None
        except ValidationError as error:
            raise CommandError(f"{path} is not a page of decoys: {explain(error)}") from None
    return found


class Command(ReportingCommand):
    help = "Make a registry's decoys again from its log, and compare them with those that it uses."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "log", nargs="?", help="a clone or git URL; by default, this registry's"
        )
        parser.add_argument(
            "--listed", nargs="+", type=Path, metavar="FILE", help="saved pages of /api/v1/decoys"
        )
        parser.add_argument("--out", type=Path, metavar="FILE", help="write their texts, as JSONL")

    def handle(self, *args: Any, **options: Any) -> None:
        theirs = _read(options["listed"]) if options["listed"] else None
        if not options["log"]:
            if not Path(settings.LOG_REPOSITORY).is_dir():
                raise CommandError("this registry has no git log yet: run checkpoint")
            theirs = listed(Decoy.objects.all()) if theirs is None else theirs
        matcher = Matcher(local_matcher())
        try:
            with open_log(options["log"] or str(settings.LOG_REPOSITORY)) as clone:
                log = read_log(clone)
            made = remake(log, matcher.local, matcher.model, show=options["verbosity"] > 0)
            if out := options["out"]:
                out.write_text("".join(json.dumps(decoy) + "\n" for decoy in made))
        except (ClientError, Malformed, ModelUnavailable, OSError) as error:
            raise CommandError(str(error)) from error
        text = f"Made {len(made):,} decoys again."
        if theirs is None:
            self.report(options, {"decoys": len(made)}, f"{text} Give --listed to compare them.")
            return
        found = compare(log, made, [decoy.model_dump() for decoy in theirs])
        text += (
            f" Of the registry's, {found.same:,} are the same and {len(found.different):,} differ."
            f" It lacks {len(found.missing):,}."
            f" Redactions leave {len(found.unchecked):,} unchecked."
        )
        self.report(options, {"decoys": len(made), **asdict(found)}, text)
        if found.different:
            raise CommandError(
                f"the decoy of {found.different[0]} is not the one that the log gives"
            )
        if found.missing:
            raise CommandError(f"the registry lists no decoy of {found.missing[0]}, or none yet")
