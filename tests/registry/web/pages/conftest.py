import pytest

from dreams.models import Dream


@pytest.fixture
def new_dream(owner):
    return lambda *text, **fields: Dream.objects.get(public_id=owner.dream(*text, **fields)["id"])
