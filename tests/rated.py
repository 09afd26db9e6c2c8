"""Generated ratings, whose structure is known."""

import numpy as np
import polars as pl


def with_ratings(log, seed=0):
    """Whole stars from an offset for each item and reader, and two tastes. A pair has the same in all its rows."""
    rng, (users, items) = np.random.default_rng(seed), (log[name].to_numpy() for name in ("user", "item"))
    readers, things = (rng.normal(size=(ids.max() + 1, 3)) for ids in (users, items))
    _, of_rows = np.unique(users.astype(np.int64) << 32 | items, return_inverse=True)
    stars = (
        3.7
        + 0.4 * readers[users, 0]
        + 0.7 * things[items, 0]
        + 0.35 * (readers[users] * things[items])[:, 1:].sum(axis=1)
    )
    return log.with_columns(rating=np.rint(stars + 0.3 * rng.normal(size=len(log))[of_rows]).clip(1, 5))


def dense_ratings(readers, items, share, seed=0):
    """Ratings on a continuous scale, so that no two similarities tie, as a training and a test table."""
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(readers, 3)) @ rng.normal(size=(3, items)) * 0.45 + rng.normal(0, 0.4, items)
    table += 3 + rng.normal(0, 0.3, (readers, 1)) + rng.normal(0, 0.4, table.shape)
    users, things = np.nonzero(rng.random(table.shape) < share)
    rows = pl.DataFrame({"user": users, "item": things, "rating": table[users, things].clip(1, 5).astype(np.float32)})
    is_test = rng.random(len(rows)) < 0.1
    return rows.filter(~is_test), rows.filter(is_test)


def table_of(rows):
    """From a row of text for each reader, with a dash for no rating. Items are numbered from 1."""
    cells = [(name, item, float(cell)) for name, row in rows.items() for item, cell in enumerate(row, 1) if cell != "-"]
    return pl.DataFrame(cells, ["user", "item", "rating"], orient="row")


def rmse(model, training, test):
    predicted = model.predict_all(training, test, quiet=True)["prediction"]
    return float(((predicted - test["rating"]) ** 2).mean() ** 0.5)
