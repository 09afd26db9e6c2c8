import numpy as np
import pytest
from scipy.sparse import csr_array

from reticent.models import products


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("size", [0, 1, 2, 40])
def test_the_products_equal_a_dense_table_s_in_any_order_and_with_repeated_items(monkeypatch, is_compiled, size):
    monkeypatch.setattr(products, "_repays_loading", lambda steps: is_compiled)
    rng = np.random.default_rng(size)
    starts = np.append(0, rng.integers(0, min(size, 12) + 1, 200).cumsum())
    items, values = rng.integers(0, size or 1, starts[-1], np.int32), rng.integers(-(2**14), 2**14, starts[-1])
    factors, given = rng.integers(0, 2**20, 200), items.copy()
    dense = np.zeros((200, size), np.int64)
    np.add.at(dense, (np.repeat(np.arange(200), np.diff(starts)), items), values)

    cells = products.upper_products(csr_array((values, items, starts), dense.shape), factors)

    assert cells.tolist() == ((dense.T * factors) @ dense)[np.triu_indices(size, 1)].tolist()
    assert items.tolist() == given.tolist()
