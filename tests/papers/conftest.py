import json
from io import StringIO

import pytest
from django.core.management import call_command

from tests.standins.arxiv import Arxiv


@pytest.fixture
def arxiv(db, settings):
    with Arxiv() as stand_in:
        for name, value in stand_in.environment.items():
            setattr(settings, name, value)
        settings.ARXIV_SETS = ["cs"]
        yield stand_in


@pytest.fixture
def recorded(shared_data):
    return lambda name: (shared_data / "arxiv" / "responses" / name).read_bytes()


@pytest.fixture
def figures(db):
    """Run a command with --json. What it said on stderr is under "warnings"."""

    def run(*arguments):
        out, errors = StringIO(), StringIO()
        call_command(*map(str, arguments), "--json", verbosity=0, stdout=out, stderr=errors)
        return json.loads(out.getvalue()) | {"warnings": errors.getvalue()}

    return run


@pytest.fixture
def sleeps(monkeypatch):
    """The waits that pacing would have slept through."""
    waits = []
    monkeypatch.setattr("papers.pacing.sleep", lambda seconds: seconds and waits.append(seconds))
    return waits
