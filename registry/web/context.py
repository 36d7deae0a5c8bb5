from typing import Any

from django.conf import settings
from django.http import HttpRequest


def site(request: HttpRequest) -> dict[str, Any]:
    return {
        "registry_url": settings.REGISTRY_URL,
        "is_demo": settings.REGISTRY_DEMO,
        "is_regtest": settings.BITCOIN_NETWORK == "regtest",
    }


def absolute(path: str) -> str:
    return f"{settings.REGISTRY_URL}{path}"
