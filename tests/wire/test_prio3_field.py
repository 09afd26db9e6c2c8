"""Field arithmetic against Python's integers."""

from io import BytesIO
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prio3_reports import EDGES, P, encoded
from reticent.wire.prio3 import ShareError, Vector, kernels, unshard
from reticent.wire.prio3.xof import read_vector

elements = st.sampled_from(EDGES) | st.binary(min_size=16, max_size=16).map(lambda data: int.from_bytes(data) % P)


@given(st.lists(st.tuples(elements, elements)))
def test_sums_differences_and_products(pairs):
    pairs = [*product(EDGES, repeat=2), *pairs]
    a, b = (Vector.decode(encoded(values), len(pairs)) for values in zip(*pairs, strict=True))
    assert (a + b).encode() == encoded((x + y) % P for x, y in pairs)
    assert (a - b).encode() == encoded((x - y) % P for x, y in pairs)
    assert kernels.products(a.limbs, b.limbs).tobytes() == encoded(x * y % P for x, y in pairs)
    assert kernels.total(a.limbs) == divmod(sum(x for x, _ in pairs) % P, 2**64)[::-1]


@given(st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), elements)))
def test_signed_noise_comes_back_from_two_shares(pairs):
    noise, masks = zip((-(2**63), 0), (2**63 - 1, 1), (-1, P - 1), (0, 0), *pairs, strict=True)
    lifted, mask = Vector.from_signed(np.array(noise)), Vector.of(masks)
    assert lifted.encode() == encoded(value % P for value in noise)
    total = unshard([lifted - mask, mask])
    assert total.dtype == np.int64
    assert tuple(total.tolist()) == noise


@pytest.mark.parametrize("value", [2**63, -(2**63) - 1, 2**100])
def test_a_total_beyond_64_bits_is_refused(value):
    with pytest.raises(ShareError, match="not sums of the same reports"):
        unshard([Vector.of([1, value]), Vector.zeros(2)])


@pytest.mark.parametrize(
    "data", [encoded([0, P]), encoded([P + 2**64 - 1, 0]), b"\xff" * 32, bytes(31), bytes(48), b""]
)
def test_a_malformed_vector_is_refused(data):
    with pytest.raises(ShareError):
        Vector.decode(data, 2)


def test_vectors_of_different_lengths_do_not_add():
    with pytest.raises(ShareError, match="3 and 1"):
        Vector.zeros(3) + Vector.zeros(1)


def test_a_stream_passes_over_numbers_outside_the_field():
    stream = BytesIO(encoded([P, 1, P - 1, 2**128 - 1, P + 1, 2, 3]))
    assert read_vector(stream.read, 3).integers() == [1, P - 1, 2]
