from datetime import timedelta

import pytest
from django.utils import timezone


@pytest.fixture
def wait(monkeypatch):
    """A function that moves the clock on."""

    def run(**span):
        now = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(**span))

    return run
