"""A method's arrays come from a file that may be damaged, and reach loops that check no index."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import reticent
from rated import dense_ratings
from reticent.models import file

LOG = dense_ratings(60, 12, 0.6)[0]
GRAPH = pl.DataFrame({"source": [0, 1, 2], "target": [1, 2, 3]})
MODELS = [
    "knn",
    "user-knn",
    "mf",
    "als",
    "ease",
    "svd",
    "polat-du",
    "typical",
    "private typical",
    "trust",
    "friends",
    "influence-limiter",
]


def damaged(table):
    yield from (table[:-1], table[None], table[..., :0], np.zeros_like(table))
    for value in (
        (-2, 1000, 2**31 - 1) if table.dtype.kind == "i" else (np.nan, -1, 1e8, 1e30) * (table.dtype.kind == "f")
    ):
        for place in (0, table.size // 2, -1) * bool(table.size):
            changed = table.copy()
            changed.reshape(-1)[place] = value
            yield changed


@pytest.mark.parametrize("name", MODELS)
def test_damaged_arrays_are_refused_or_harmless(name):
    options = {"epsilon": 1e4} if " " in name else {"no_privacy": True, "graph": GRAPH if name == "trust" else None}
    contents, refused = reticent.build(LOG, model=name.split()[-1], quiet=True, **options).contents, 0
    for field, part in contents.parts.items():
        for key, table in [(each, table) for each in part.TYPES for table in damaged(getattr(part, each))]:
            try:
                model = reticent.Model(
                    file.decode(file.encode(replace(contents, **{field: replace(part, **{key: table})})))
                )
            except reticent.ModelFileError:
                refused += 1
                continue
            assert len(model.predict({0: 4, 3: 2, 5: 5}, [1, 2, 99], reader=0)) == 3
            assert all(np.isfinite(entry.score) for entry in model.recommend([0, 3], reader=0))
    assert refused >= 10
