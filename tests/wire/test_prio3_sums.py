from itertools import product

import pytest

from prio3_reports import EDGES, P
from reticent.wire.prio3 import ShareError, Vector
from reticent.wire.prio3.verifier import added


def test_the_compiled_sum_carries_as_integers_do_and_checks_lengths():
    a, b = zip(*product(EDGES, repeat=2), strict=True)
    assert added(Vector.of(a), Vector.of(b)).integers() == [(x + y) % P for x, y in zip(a, b, strict=True)]
    with pytest.raises(ShareError, match="cannot be combined"):
        added(Vector.zeros(2), Vector.zeros(1))
