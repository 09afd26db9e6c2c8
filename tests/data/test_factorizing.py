import numpy as np
import polars as pl
import pytest

from reticent.data import ids


@pytest.mark.parametrize("hashes", [None, 1, 7])
def test_many_texts_are_numbered_as_a_dictionary_would_even_if_their_hashes_collide(hashes, monkeypatch):
    texts = [None if number == 3 else f"id {number}" for number in np.random.default_rng(0).integers(0, 300, 1000)]
    monkeypatch.setattr(ids, "_SORTED_FROM", 10)
    if hashes:
        real = pl.Series.hash
        monkeypatch.setattr(pl.Series, "hash", lambda column: real(column) % hashes * 2**40)
    distinct, codes = ids.factorize(pl.Series(texts))
    assert distinct.to_list() == list(dict.fromkeys(texts))
    assert distinct.gather(codes).to_list() == texts
