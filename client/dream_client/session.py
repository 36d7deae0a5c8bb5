"""What one command works with: settings, the home, and its connections."""

from collections.abc import Callable
from functools import cached_property

from dream_client.declines import Declines
from dream_client.home import Home
from dream_client.http import Http
from dream_client.remote import Remote
from dream_client.seals import Seals
from dream_client.settings import Settings, UsageError
from dream_client.witness import Witness


class Session:
    def __init__(self, settings: Settings, notify: Callable[[str], None]) -> None:
        self.settings = settings
        self.home = Home(settings.home)
        self.seals = Seals(self.home.sealed)
        self.declines = Declines(self.home.declined)
        self.http = Http(offline=settings.offline)
        self._notify = notify
        self._said: set[str] = set()

    def notify(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            self._notify(notice)

    @cached_property
    def remote(self) -> Remote:
        if not self.settings.url:
            raise UsageError("set DREAM_REGISTRY_URL to the registry's address")
        return Remote(self.settings.url, self.settings.token, self.http)

    @cached_property
    def witness(self) -> Witness:
        return Witness(self.remote, self.home.registry(self.remote.url), self.notify)

    def close(self) -> None:
        self.http.close()
