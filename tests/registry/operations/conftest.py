import pytest

from tests.registry.operations.support import Story


@pytest.fixture
def story(owner, outsider, chain, calendars):
    return Story(owner, outsider, chain, calendars)
