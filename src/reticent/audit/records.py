"""A log in one fixed order, so that no figure depends on how it was sorted or saved."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from reticent.data.histories import Histories
from reticent.data.ids import places_among
from reticent.data.interactions import Interactions

_EXTRAS = ("times", "ratings", "weights")


def in_order(log: Interactions) -> Interactions:
    """Ids sorted as text, and rows by user, item and time."""
    user_ids, item_ids = log.user_ids.sort(), log.item_ids.sort()
    users, items = places_among(log.user_ids, user_ids)[log.users], places_among(log.item_ids, item_ids)[log.items]
    keys = pl.DataFrame({"pair": users.astype(np.int64) << 32 | items, **_extras(log)}).fill_nan(None)
    order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
    return rows_of(replace(log, user_ids=user_ids, item_ids=item_ids, users=users, items=items), order)


def rows_of(log: Interactions, rows: NDArray[Any]) -> Interactions:
    extras = {name: column[rows] for name, column in _extras(log).items()}
    return replace(log, users=log.users[rows], items=log.items[rows], **extras)


def readers_of(log: Interactions, chosen: NDArray[Any]) -> Interactions:
    """Just these readers and their items, numbered anew."""
    log = rows_of(log, np.isin(log.users, chosen))
    (users, by_user), (items, by_item) = (np.unique(codes, return_inverse=True) for codes in (log.users, log.items))
    ids = {"user_ids": log.user_ids.gather(users), "item_ids": log.item_ids.gather(items)}
    return replace(log, users=by_user.astype(np.int32), items=by_item.astype(np.int32), **ids)  # type: ignore[arg-type]


def as_table(log: Interactions) -> pl.DataFrame:
    """The columns user and item, and whichever of rating, time and weight the log has."""
    table = pl.DataFrame({"user": log.user_ids.gather(log.users), "item": log.item_ids.gather(log.items)})
    if log.ratings is not None:
        table = table.with_columns(rating=pl.Series(log.ratings).fill_nan(None))
    if log.times is not None:
        table = table.with_columns(time=pl.Series(log.times).replace(0, None).cast(pl.Datetime("ms")))
    return table if log.weights is None else table.with_columns(weight=log.weights)


def in_random_order(histories: Histories, rng: np.random.Generator) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The entries, shuffled within each reader, and the place from 0 that each then has in its history."""
    order = np.lexsort((rng.random(len(histories.items)), histories.owners))
    return order, np.arange(len(order)) - histories.spread(histories.starts[:-1])


def _extras(log: Interactions) -> dict[str, NDArray[Any]]:
    return {name: column for name in _EXTRAS if (column := getattr(log, name)) is not None}


@dataclass(frozen=True, repr=False, eq=False)
class Records:
    """The latest row of each reader about each item, liked or not."""

    log: Interactions

    @classmethod
    def of(cls, ordered: Interactions) -> Records:
        is_last = (np.diff(ordered.users, append=-1) != 0) | (np.diff(ordered.items, append=-1) != 0)
        return cls(rows_of(ordered, is_last))

    def __len__(self) -> int:
        return len(self.log.user_ids)

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        return np.searchsorted(self.log.users, np.arange(len(self) + 1))

    def matrix(self, values: NDArray[Any] | None = None) -> sparse.csr_array:
        """Readers by items, with a value for each row of the log, or else 1."""
        values = np.ones(len(self.log.items), np.float32) if values is None else values
        return sparse.csr_array((values, self.log.items, self.starts), (len(self), len(self.log.item_ids)))
