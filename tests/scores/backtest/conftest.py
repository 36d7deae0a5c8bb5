import pytest

from tests.scores.backtest.bench import Bench


@pytest.fixture
def bench(db, tmp_path):
    return Bench(tmp_path)
