"""What the client reads from its environment."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from platformdirs import user_data_path

from dream_client.calendars import DEFAULT_CALENDARS, DEFAULT_UPGRADE_HOSTS
from dream_client.errors import ClientError


class UsageError(ClientError):
    """An argument or a setting is wrong, so nothing was tried."""


@dataclass(frozen=True)
class Settings:
    url: str | None
    token: str | None = field(repr=False)
    home: Path
    offline: bool
    upgrade_hosts: list[str]

    @classmethod
    def read(cls, url: str | None, token: str | None, home: Path | str | None) -> "Settings":
        """An argument wins over the environment."""
        configured = _variable("DREAM_REGISTRY_URL")
        url = url or configured
        if url and not (address := normal_url(url)):
            raise UsageError(
                "DREAM_REGISTRY_URL must be an address such as https://registry.example, "
                "with no password or query"
            )
        # The environment's token belongs to the environment's registry.
        if not token and (not configured or normal_url(configured) == address):
            token = _variable("DREAM_TOKEN")
        if token and not re.fullmatch("[!-~]+", token):
            raise UsageError("DREAM_TOKEN holds a space or a character that no token has")
        home = home or _variable("DREAM_HOME") or user_data_path("dream", appauthor=False)
        return cls(
            url=address if url else None,
            token=token or None,
            home=Path(home).expanduser(),
            offline=_variable("REGISTRY_OFFLINE").lower() not in ("", "0", "false", "no", "off"),
            upgrade_hosts=_items("OTS_UPGRADE_HOSTS")
            or [*DEFAULT_UPGRADE_HOSTS, *(_items("OTS_CALENDARS") or DEFAULT_CALENDARS)],
        )


def normal_url(url: str) -> str | None:
    """One spelling for one registry, since its state is kept under its address."""
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        return None
    usual_port = {"http": 80, "https": 443}.get(parts.scheme)
    if not usual_port or not parts.hostname or "@" in parts.netloc or parts.query:
        return None
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    place = host if port in (None, usual_port) else f"{host}:{port}"
    return f"{parts.scheme}://{place}{parts.path.rstrip('/').removesuffix('/api/v1')}"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _items(name: str) -> list[str]:
    return [item.strip() for item in _variable(name).split(",") if item.strip()]
