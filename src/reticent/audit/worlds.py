"""The logs that a recommender is rebuilt from: a sample of the real one, with readers taken out or put in."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.audit.findings import CannotRunError
from reticent.audit.records import readers_of, rows_of
from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.models.ratings import vote_on_scale
from reticent.privacy.curator import Curator

_READERS, _ROWS = 5000, 150_000
_SHORTEST, _FEWEST = 4, 20


@dataclass(frozen=True, repr=False)
class World:
    log: Interactions
    liked: Histories

    @classmethod
    def of(cls, ordered: Interactions, scale: RatingScale | None, readers: int | None, seed: int) -> World:
        shuffled = np.random.default_rng(seed).permutation(len(ordered.user_ids))
        fitting = np.searchsorted(np.bincount(ordered.users)[shuffled].cumsum(), _ROWS, "right")
        log = readers_of(ordered, shuffled[: readers or np.clip(fitting, _READERS // 10, _READERS)])
        return cls(log, collect(log, scale or vote_on_scale(log, Curator(None))).liked())

    @property
    def popularity(self) -> NDArray[np.intp]:
        return np.bincount(self.liked.items, minlength=len(self.log.item_ids))

    def victims(self, rng: np.random.Generator, *, needed: int = _FEWEST) -> NDArray[np.intp]:
        """In random order, all who like enough for some of it to be known and some to be found out."""
        eligible = np.flatnonzero(self.liked.lengths >= _SHORTEST)
        if len(eligible) < needed:
            raise CannotRunError(f"It needs {needed} readers who each like {_SHORTEST} items or more.")
        return rng.permutation(eligible)

    def without(self, readers: NDArray[Any]) -> Interactions:
        return rows_of(self.log, ~np.isin(self.log.users, readers))


def with_accounts(log: Interactions, accounts: Histories) -> Interactions:
    """New readers, who like their items as much and as lately as anyone."""

    def longer(column: NDArray[Any] | None) -> NDArray[Any] | None:
        return None if column is None else np.append(column, np.full(len(accounts.items), np.fmax.reduce(column)))

    return replace(
        log,
        user_ids=with_new_ids(log.user_ids, len(accounts)),
        users=np.append(log.users, accounts.owners + np.int32(len(log.user_ids))),
        items=np.append(log.items, accounts.items),
        ratings=longer(log.ratings),
        times=longer(log.times),
        weights=longer(log.weights),
    )


def with_new_ids(ids: pl.Series, count: int) -> pl.Series:
    prefix = "audit-"
    while ids.str.starts_with(prefix).any():
        prefix += "-"
    return pl.concat([ids, pl.Series([f"{prefix}{number}" for number in range(count)], dtype=pl.String)])
