"""How good lists and predicted ratings are. docs/evaluating.md defines each metric.

`lists` has a row for each test reader, with −1 in any place that was left empty.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from reticent.data.histories import Histories
from reticent.evaluation.results import Estimate

type Lists = NDArray[np.intp]
type PerReader = NDArray[np.float64]


def accuracy(lists: Lists, wanted: Histories) -> dict[str, PerReader]:
    n = lists.shape[1]
    hits = np.isin(np.arange(len(lists))[:, None] << 32 | lists, wanted.keys())
    found, findable = hits.sum(axis=1), np.minimum(wanted.lengths, n)
    discounts = 1 / np.log2(np.arange(n) + 2)
    return {
        "recall": found / findable,
        "precision": found / n,
        "f1": 2 * found / (n + findable),
        "ndcg": hits @ discounts / np.cumsum(discounts)[findable - 1],
        "hit_rate": (found > 0).astype(np.float64),
    }


def next_read(ranks: NDArray[np.intp]) -> dict[str, PerReader]:
    """From where the one wanted item stood in each list, from 1, or 0 if it was not there."""
    hits, places = (ranks > 0).astype(np.float64), np.maximum(ranks, 1)
    return {"hit_rate": hits, "recall": hits, "ndcg": hits / np.log2(places + 1), "mrr": hits / places}


def errors(hidden: Histories, predictions: NDArray[np.float32], is_extreme: NDArray[np.bool_]) -> dict[str, PerReader]:
    """Means over ratings. Each reader's value is that mean plus their pull on it, so that intervals go by readers."""
    readers, sizes, found = hidden.occupied(), np.abs(predictions - hidden.strengths).astype(np.float64), {}
    for suffix, among in (("", np.ones_like(is_extreme)), ("_extreme", is_extreme), ("_moderate", ~is_extreme)):
        counts = readers.reduce(np.add, among.astype(np.float64))
        for name, power in (("rmse", 2), ("mae", 1)) if among.any() else ():
            sums = readers.reduce(np.add, sizes**power * among)
            error = (sums.sum() / counts.sum()) ** (1 / power)
            pulls = (sums - error**power * counts) / counts.mean()
            found[name + suffix] = error + pulls / (power * error ** (power - 1) or 1)
    return found


def coverage(lists: Lists, items: int) -> PerReader:
    """The share of items that anyone is shown. It is no mean over readers, so these are its jackknife values."""
    shown = np.bincount(lists[lists >= 0], minlength=items)
    only_theirs = ((shown[lists] == 1) & (lists >= 0)).sum(axis=1)
    values: PerReader = (np.count_nonzero(shown) + (len(lists) - 1) * (only_theirs - only_theirs.mean())) / items
    return values


class Readership(NamedTuple):
    """Who liked each of some items in training. The last entry of each array stands for an empty place."""

    places: NDArray[np.intp]
    surprise: NDArray[np.float64]
    cosines: NDArray[np.float32]

    @classmethod
    def of(cls, training: Histories, items: int, listed: NDArray[np.intp]) -> Readership:
        places = np.full(items + 1, -1)
        places[listed] = np.arange(len(listed))
        kept = training.renumber(places.astype(np.int32))
        likes = sparse.csr_array(
            (np.ones(len(kept.items), np.float32), kept.items, kept.starts), (len(kept), len(listed) + 1)
        )
        cosines = (likes.T.tocsr() @ likes).toarray()
        counts = np.maximum(cosines.diagonal(), 1)
        cosines /= np.sqrt(counts)
        cosines /= np.sqrt(counts)[:, None]
        np.fill_diagonal(cosines, 0)
        surprise = np.log2(max(int(np.count_nonzero(training.lengths)), 1) / counts.astype(np.float64))
        surprise[-1] = 0
        return cls(places, surprise, cosines)

    def variety(self, lists: Lists) -> dict[str, PerReader]:
        places, lengths = self.places[lists], (lists >= 0).sum(axis=1)
        likeness = np.array([self.cosines[np.ix_(row, row)].sum(dtype=np.float64) for row in places])
        return {
            "novelty": self.surprise[places].sum(axis=1) / np.maximum(lengths, 1),
            "diversity": np.where(lengths > 1, 1 - likeness / np.maximum(lengths * (lengths - 1), 1), 0),
        }


def estimate(draws: Sequence[PerReader], highest: float = 1) -> Estimate:
    """The mean and its 95% interval, which allows for the choice of test readers and for the noise drawn."""
    table = np.array(draws)
    margins = [_margin(means) for means in (table.mean(axis=0), table.mean(axis=1)) if len(means) > 1]
    mean, margin = float(table.mean()), float(np.linalg.norm(margins))
    return Estimate(mean, max(mean - margin, 0.0), min(mean + margin, highest))


def _margin(sample: NDArray[np.float64]) -> float:
    return float(special.stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) / len(sample) ** 0.5)
