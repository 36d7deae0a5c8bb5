"""The Dream Registry client: export dreams, keep their receipts, verify their dates."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dream_client.client import Client as Client
    from dream_client.content import DreamContent as DreamContent
    from dream_client.errors import ClientError as ClientError
    from dream_client.offer import Offer as Offer
    from dream_client.overview import Overview as Overview
    from dream_client.sending import PushReport as PushReport
    from dream_client.verify import Verification as Verification
    from dream_client.witness import Fork as Fork

# Loaded on first use: the server imports the formats from this package, and needs none of these.
_MODULES = {
    "Client": "client",
    "ClientError": "errors",
    "DreamContent": "content",
    "Fork": "witness",
    "Offer": "offer",
    "Overview": "overview",
    "PushReport": "sending",
    "Verification": "verify",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
