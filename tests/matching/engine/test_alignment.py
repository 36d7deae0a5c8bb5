import numpy as np
import pytest

from matching.engine.alignment import JUMP_COST, SKIP_COST, best_alignment


def gains(columns, width):
    table = np.zeros((len(columns), width), dtype=np.float32)
    table[range(len(columns)), columns] = 5
    return table


def test_words_in_order_earn_all_and_pay_for_gaps():
    assert best_alignment(gains([20, 21, 22], 60)) == pytest.approx(15)
    assert best_alignment(gains([20, 21, 24], 60)) == pytest.approx(15 - 2 * SKIP_COST)


def test_swapped_halves_pay_one_jump():
    assert best_alignment(gains([40, 41, 42, 0, 1, 2], 60)) == pytest.approx(30 - JUMP_COST)


def test_scattered_words_earn_no_more_than_one():
    assert best_alignment(gains([90, 60, 30, 0], 100)) == pytest.approx(5)
