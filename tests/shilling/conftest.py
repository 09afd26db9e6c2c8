from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

USERS, ITEMS = 500, 400


@pytest.fixture(scope="session")
def genuine():
    """Stars from people who choose and rate by a few tastes, among items of very unequal popularity."""
    rng = np.random.default_rng(0)
    affinity = rng.normal(size=(USERS, 4)) @ rng.normal(size=(4, ITEMS)) / 2
    ranks = (-(1.5 * affinity - np.log(np.arange(ITEMS) + 5) + rng.gumbel(size=affinity.shape))).argsort().argsort()
    users, items = np.nonzero(ranks < rng.integers(12, 70, (USERS, 1)))
    stars = 3 + rng.normal(0, 0.5, ITEMS)[items] + 0.3 * affinity[users, items] + rng.normal(0, 0.8, len(users))
    return pl.DataFrame({"user": users, "item": items, "rating": stars.round().clip(1, 5)})


@pytest.fixture(scope="session")
def target(genuine):
    """An item that few have rated, and not well."""
    items = genuine.group_by("item").agg(pl.len(), pl.col("rating").mean())
    return items.filter(pl.col("len") > 12, pl.col("rating") < 3).sort("len", "item")["item"][0]


@pytest.fixture(scope="session")
def with_fakes(genuine):
    """Adds profiles, each a dict from item to rating, then renames every account and shuffles the rows."""

    def add(profiles, seed=0):
        rows = [(USERS + at, int(item), float(r)) for at, one in enumerate(profiles) for item, r in one.items()]
        table = pl.concat([genuine, pl.DataFrame(rows, schema=genuine.schema, orient="row")])
        names = np.random.default_rng(seed).permutation(USERS + len(profiles))
        table = table.with_columns(user=names[table["user"]]).sample(fraction=1, shuffle=True, seed=seed)
        return SimpleNamespace(table=table, fakes=set(map(str, names[USERS:])), names=names)

    return add
