"""A fuzzer that starts from inputs which are all refused would explore nothing."""

from contextlib import suppress

import pytest

from benchmarks.fuzz.targets import TARGETS


@pytest.mark.filterwarnings("ignore:OpReverse")
@pytest.mark.parametrize("name", TARGETS)
def test_each_target_accepts_one_of_its_seeds(name, shared_data):
    target, accepted = TARGETS[name], 0
    for seed in target.seeds(shared_data):
        with suppress(target.refusal):
            target.parse(seed)
            accepted += 1
    assert accepted
