import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticent.privacy.bounds import BOUND, multipliers

near_a_square = st.builds(lambda root, off: root * root + off, st.integers(2, 2**31 - 1), st.integers(-1, 1))


@given(st.lists(st.integers(1, 2**62) | near_a_square, min_size=1))
def test_a_multiplied_norm_is_within_the_bound_in_exact_arithmetic(squared_norms):
    for factor, squared in zip(multipliers(np.array(squared_norms)).tolist(), squared_norms, strict=True):
        assert 0 < factor**2 * squared <= BOUND**2


def test_an_overflowed_norm_is_never_used():
    with pytest.raises(OverflowError):
        multipliers(np.array([4, -7]))
