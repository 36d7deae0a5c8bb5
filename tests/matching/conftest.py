import pytest

from accounts.users import user_with_handle
from matching.review.queue import Reviewer
from tests.matching.world import World
from tests.standins.judge import Judge


@pytest.fixture
def world(owner, arxiv):
    return World(owner, arxiv)


@pytest.fixture
def reviewer(db):
    return Reviewer(user_with_handle("reviewer"))


@pytest.fixture
def judge(db, settings):
    with Judge() as stand_in:
        settings.JUDGE_URL, settings.JUDGE_MODEL = f"{stand_in.url}/v1", "stand-in"
        yield stand_in
