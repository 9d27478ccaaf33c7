from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcheck.ask.compare import mcnemar


@given(st.integers(0, 300), st.integers(0, 300))
def test_it_is_the_share_of_splits_at_least_as_uneven(wins, losses):
    flips = wins + losses
    uneven = sum(
        comb(flips, heads) for heads in range(flips + 1) if abs(2 * heads - flips) >= abs(wins - losses)
    )
    assert mcnemar(wins, losses) == pytest.approx(uneven / 2**flips, rel=1e-9)


def test_the_largest_gold_file_does_not_overflow():
    assert mcnemar(100_000, 100_000) == 1
    assert mcnemar(200_000, 0) == 0
