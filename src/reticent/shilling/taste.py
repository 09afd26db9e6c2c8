"""Whether an account's items, and its ratings of them, hang together as a person's do.

Each item gets a unit vector from the leading singular vectors of *other* accounts' rows. A person's vectors point the
same way and add up; a generator's cancel. If items are drawn by any rule that looks at popularity alone, the squared
length of the sum is close to a scaled χ² whose first two moments are known. So the scores here are near Normal(0, 1)
for generated accounts on any table, and far above for people wherever the table shows taste at all.
"""

from collections.abc import Callable

import numpy as np

from reticent.parallel import ordered_map
from reticent.shilling.profiles import Floats, Matrix, Places, Profiles
from reticent.shilling.strata import Strata

NO_TASTE = 2.0
"""Of generated accounts, 98% score less."""

_CHOICE_DIMENSIONS, _RATING_DIMENSIONS = 32, 6
_POWER_ROUNDS = 3
_ENTRIES_TO_LEARN_FROM = 500_000
"""With more than this, half the accounts are enough to place the items."""
_ACCOUNTS_PER_BLOCK = 20_000

_Scorer = Callable[[Matrix], Floats]


class Taste:
    """`learn` makes a scorer of rows from other rows. No account is scored by one that has seen it."""

    def __init__(self, profiles: Profiles, matrix: Matrix, learn: Callable[[Matrix], _Scorer]) -> None:
        order, count = profiles.neutral_order, 2 if matrix.nnz > _ENTRIES_TO_LEARN_FROM else 4
        self._matrix, self._folds = matrix, np.argsort(order) % count
        rests = (matrix[np.delete(order, np.s_[fold::count])] for fold in range(count))
        self._scorers = list(ordered_map(learn, rests))
        self.scores = self.of(np.arange(len(profiles)))

    def of(self, accounts: Places, without: Places | None = None) -> Floats:
        """Their scores, as if they had not rated the items in `without`."""
        scores = np.zeros(len(accounts))
        for fold, score in enumerate(self._scorers):
            in_fold = np.flatnonzero(self._folds[accounts] == fold)
            for start in range(0, len(in_fold), _ACCOUNTS_PER_BLOCK):
                block = in_fold[start : start + _ACCOUNTS_PER_BLOCK]
                rows = self._matrix[accounts[block]]
                if without is not None:
                    rows.data[np.isin(rows.indices, without)] = 0
                scores[block] = score(rows)
        return scores


def taste_in_choices(profiles: Profiles) -> Taste:
    def learn(others: Matrix) -> _Scorer:
        strata = Strata(np.bincount(others.indices, minlength=profiles.item_count))
        vectors = strata.centred(_unit(strata.centred(_item_vectors(others, _CHOICE_DIMENSIONS))))
        bands = np.split(vectors[np.argsort(strata.of_item)], np.cumsum(strata.sizes)[:-1])
        spreads = np.stack([(band.T @ band).ravel() / len(band) for band in bands])
        traces, products = spreads[:, :: vectors.shape[1] + 1].sum(axis=1), spreads @ spreads.T

        def score(own: Matrix) -> Floats:
            drawn = (own @ strata.matrix).toarray()
            draws = drawn * (strata.sizes - drawn) / np.maximum(strata.sizes - 1, 1)  # as without replacement
            return _as_normal(own @ vectors, draws @ traces, (draws @ products * draws).sum(axis=1))

        return score

    return Taste(profiles, profiles.matrix(), learn)


def taste_in_ratings(profiles: Profiles) -> Taste:
    """The same for what is left of each rating after the item's mean and the account's own level."""

    def learn(others: Matrix) -> _Scorer:
        vectors = _unit(_item_vectors(others, _RATING_DIMENSIONS))
        products = (vectors[:, :, None] * vectors[:, None, :]).reshape(len(vectors), -1)

        def score(own: Matrix) -> Floats:
            spread: Floats = np.asarray(own.power(2) @ products)
            return _as_normal(own @ vectors, spread[:, :: vectors.shape[1] + 1].sum(axis=1), (spread**2).sum(axis=1))

        return score

    residuals = profiles.centred(profiles.ratings - profiles.item_means[profiles.items])
    return Taste(profiles, profiles.matrix(residuals), learn)


def _item_vectors(rows: Matrix, dimensions: int) -> Floats:
    """By subspace iteration, with long rows and popular items scaled down so that neither takes over."""
    lengths, counts = np.diff(rows.indptr), np.bincount(rows.indices, minlength=rows.shape[1])
    by_row = (1 / np.maximum(lengths, 1)).astype(np.float32)[:, None]
    by_item = (1 / np.sqrt(counts + 5)).astype(np.float32)[:, None]
    start = np.random.default_rng(0).standard_normal((len(lengths), dimensions), np.float32)
    vectors = by_item * (rows.T @ (start * np.sqrt(by_row)))
    for _ in range(_POWER_ROUNDS):
        vectors = by_item * (rows.T @ (by_row * (rows @ (by_item * np.linalg.qr(vectors).Q))))
    return np.asarray(by_item * vectors)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9), np.float32)


def _as_normal(sums: Floats, mean: Floats, half_variance: Floats) -> Floats:
    """Satterthwaite's degrees of freedom, then the cube root of Wilson and Hilferty. 0 where nothing could vary."""
    varies = mean > 1e-6
    mean = np.where(varies, mean, 1).astype(np.float64)
    variance = 2 / 9 * np.where(varies, half_variance, 1) / mean**2
    return np.where(varies, (np.cbrt((sums**2).sum(axis=1) / mean) - 1 + variance) / np.sqrt(variance), 0)
