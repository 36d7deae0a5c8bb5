"""What `check --deploy` asks of a public registry, beyond Django's own checks."""

from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning

_UNSENT = ("mailfiles", "filebased", "console", "locmem", "dummy")


def check_deployment(**_: Any) -> list[CheckMessage]:
    https = settings.REGISTRY_URL.startswith("https://")
    findings: list[tuple[object, CheckMessage]] = [
        (
            settings.EMAIL_BACKEND.split(".")[-2] in _UNSENT,
            Error(
                "Mail goes to files, or nowhere: nobody gets a sign-in link or a notice.",
                hint="Set EMAIL_URL to a mail server.",
                id="registry.E001",
            ),
        ),
        (
            not https,
            Error(
                "The public address is not https, so tokens would travel in the clear.",
                hint="Set REGISTRY_URL to the address of your TLS proxy.",
                id="registry.E002",
            ),
        ),
        (
            settings.REGISTRY_DEMO,
            Error("This home holds the demo.", hint="Change REGISTRY_HOME.", id="registry.E003"),
        ),
        (
            https and not settings.REGISTRY_PROXIES,
            Warning(
                "Behind a proxy, all visitors now share one client's rate limits.",
                hint="Set REGISTRY_PROXIES to the number of proxies in front.",
                id="registry.W001",
            ),
        ),
        (
            not settings.REGISTRY_OPERATORS,
            Warning(
                "Nobody is mailed when work is overdue.",
                hint="Set REGISTRY_OPERATORS.",
                id="registry.W002",
            ),
        ),
        (
            settings.BITCOIN_NETWORK != "mainnet",
            Warning(
                "Timestamps are checked against a test chain, and prove nothing.",
                hint="Unset BITCOIN_NETWORK.",
                id="registry.W003",
            ),
        ),
    ]
    return [message for applies, message in findings if applies]
