from typing import Any

from common import commands
from timestamps import keys
from timestamps.holds import hold_if_behind_git
from timestamps.mirror import hold_if_behind_mirror


class Command(commands.Command):
    help = "Migrate, and make the log's key at first start. Run it where the key is to stay."

    def handle(self, *args: Any, **options: Any) -> None:
        keys.identity()
        hold_if_behind_git()
        hold_if_behind_mirror()
        log = keys.identity()
        self.stdout.write(f"The database is ready. The log's key is {log.key}")
        if log.hold:
            self.stderr.write(f"The log is on hold: {log.hold}")
