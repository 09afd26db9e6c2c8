"""BlurMe: add to each history a few items that speak against the reader's attribute, rated as others rate them.

`greedy` takes the most telling items, `sampled` draws by how telling they are, and `random` draws evenly among those
that tell at all. `capped` is BlurM(or)e (Strucks, Slokom and Larson, 2019): greedy, but no item's readers may more than
double, and as many rows as were added are taken from the longest histories.
"""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.audit.records import Records, rows_of
from reticent.data.interactions import Interactions
from reticent.data.ratings import levels_of, nearest_level


class Setting(NamedTuple):
    strategy: Literal["greedy", "sampled", "random", "capped"]
    extra: float

    def __str__(self) -> str:
        return f"{self.strategy}, {self.extra:.0%} more items"


SETTINGS = (
    *(Setting("greedy", 0.01), Setting("sampled", 0.05), Setting("sampled", 0.1)),
    *(Setting("random", 0.1), Setting("capped", 0.02)),
)

_LONG = 0.8  # the quantile from which a history is long
_CANDIDATES = 2000


def blurred(
    records: Records,
    weights: NDArray[np.float64],
    labels: NDArray[np.intp],
    setting: Setting,
    rng: np.random.Generator,
) -> Interactions:
    """`weights[labels[r]]` says how much each item speaks for reader r's value. The label −1 gets nothing added."""
    log, lengths, (strategy, extra) = records.log, np.diff(records.starts), setting
    against = [np.argsort(row, kind="stable")[: min(np.count_nonzero(row < 0), _CANDIDATES)] for row in weights]
    room = np.bincount(log.items, minlength=len(log.item_ids))
    added, models = [], []
    for reader in rng.permutation(np.flatnonzero(labels >= 0)):
        first, last = records.starts[reader : reader + 2]
        items = against[labels[reader]]
        items = items[
            ~np.isin(items, log.items[first:last], kind="table") & ((room[items] > 0) | (strategy != "capped"))
        ]
        if strategy in ("sampled", "random"):
            chances = -weights[labels[reader], items] if strategy == "sampled" else 1
            items = items[np.argsort(rng.exponential(size=len(items)) / chances)]
        items = items[: int(np.ceil(extra * (last - first)))]
        room[items] -= 1
        added.append(items)
        models.append(rng.integers(first, last, len(items)))  # an own row, whose time and event the new one takes
    new, kept = np.concatenate(added).astype(np.int32), np.arange(len(log.items))
    if strategy == "capped":
        long = np.flatnonzero((lengths >= np.quantile(lengths, _LONG))[log.users])
        kept = np.delete(kept, rng.permutation(long)[: min(len(new), len(long) // 2)])
    return _with_rows(log, kept, np.concatenate(models), new)


def _with_rows(
    log: Interactions, kept: NDArray[np.intp], models: NDArray[np.intp], new: NDArray[np.int32]
) -> Interactions:
    """Sorted, and with ratings on the log's own scale, so that neither place nor value marks an addition."""
    longer = replace(rows_of(log, np.concatenate([kept, models])), items=np.concatenate([log.items[kept], new]))
    if log.ratings is not None and longer.ratings is not None and (is_rated := ~np.isnan(log.ratings)).any():
        sums, counts = (np.bincount(log.items, each)[new] for each in (np.nan_to_num(log.ratings), is_rated))
        levels = levels_of(log.ratings)
        means = levels[nearest_level((sums / np.maximum(counts, 1)).astype(np.float32), levels)]
        longer.ratings[len(kept) :] = np.where(counts > 0, means, np.nan)
    return rows_of(longer, np.argsort(longer.users.astype(np.int64) << 32 | longer.items))
