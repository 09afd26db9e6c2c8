"""How much a server's records say about readers, where there is no ε to say it.

Both measures go by one table: how often each true rating lies behind each recorded value. They describe an observer who
knows that table and looks at one rating at a time. A cleverer one learns more, so they are no guarantee.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from reticent.data.ratings import levels_of, nearest_level
from reticent.evaluation.metrics import PerReader
from reticent.models.methods.records import Records

KNOWN_RATINGS = 8

_VICTIMS = 300
_ITEMS_TO_COUNT, _CELLS_TO_COUNT = 2000, 20_000_000
_PARTS = 10


def entropy(counts: NDArray[np.floating]) -> float:
    return float(entr(counts / counts.sum()).sum() / np.log(2))


def uncertainty(joint: NDArray[np.floating]) -> tuple[float, float]:
    """H(X | Z) in bits, from a row for each X and a column for each Z; and the loss of privacy, 1 − 2^H(X|Z) / 2^H(X)
    (Agrawal and Aggarwal, "On the Design and Quantification of Privacy Preserving Data Mining Algorithms", 2001)."""
    left = max(entropy(joint) - entropy(joint.sum(axis=0)), 0)
    return left, max(1 - 2 ** (left - entropy(joint.sum(axis=1))), 0)


def disclosure(records: Records) -> dict[str, PerReader]:
    truth, rng = records.truth, np.random.default_rng(0)
    if not len(truth.items):
        return {}
    items = rng.permutation(np.unique(truth.items))[: min(_ITEMS_TO_COUNT, _CELLS_TO_COUNT // len(truth) + 1)]
    columns = np.full(truth.items.max() + 1, -1, np.int32)
    columns[items] = np.arange(len(items))
    table, sample = records.held(items), truth.renumber(columns)
    levels, recorded = levels_of(truth.strengths), table[sample.owners, sample.items]
    marks = levels_of(np.clip(recorded, *np.quantile(recorded, [0.001, 0.999], method="nearest")))
    joint = np.zeros((_PARTS, len(levels), len(marks)))
    np.add.at(
        joint, (sample.owners % _PARTS, nearest_level(sample.strengths, levels), nearest_level(recorded, marks)), 1
    )
    whole = joint.sum(axis=0)
    # The jackknife, over parts of the readers.
    apart = np.array([uncertainty(whole - part) if (whole - part).any() else uncertainty(whole) for part in joint])
    left, loss = (uncertainty(whole) + (_PARTS - 1) * (apart.mean(axis=0) - apart)).T

    def marked(values: NDArray[np.float32]) -> NDArray[np.intp]:
        return np.where(np.isnan(values), len(marks), nearest_level(values, marks))

    given = np.pad(whole, ((0, 0), (0, 1))) + 1e-3
    usual = np.bincount(marked(table).ravel(), minlength=len(marks) + 1) + 1e-3
    evidence, sizes = np.log(given / given.sum(axis=1, keepdims=True) / (usual / usual.sum())), []
    for victim in rng.permutation(np.flatnonzero(truth.lengths))[:_VICTIMS]:
        known = truth.starts[victim] + rng.permutation(truth.lengths[victim])[:KNOWN_RATINGS]
        fits = evidence[nearest_level(truth.strengths[known], levels), marked(records.held(truth.items[known]))].sum(
            axis=1
        )
        sizes.append(np.count_nonzero((fits >= fits[victim] - 1e-9) & (truth.lengths > 0)))
    return {"entropy": left, "privacy_loss": loss, "anonymity_set": np.array(sizes, np.float64)}
