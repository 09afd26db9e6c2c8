"""The items that a set of accounts gives one extreme rating far more often than anything genuine explains.

The chance of a hit is set high on purpose. That an account has the item at all is taken to be as likely as for
outsiders, or as its share of all that the set takes from its stratum, whichever is more. That its rating is extreme
follows the item's other raters, moved by the set's own leaning. People who share a taste agree on many items a little,
and fakes on a few entirely, so the surprise is then divided by how far the set's other items are from independent.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from reticent.shilling.profiles import Floats, Mask, Matrix, Places, Profiles
from reticent.shilling.significance import bar, contrast, surprise
from reticent.shilling.strata import Strata

ZONES = ((0.95, 1.0), (0.75, 1.0), (0.0, 0.05), (0.0, 0.25))
"""Each end of the scale, alone and with the step beside it, where a shifted target lies."""
TEMPLATE = 0.9
"""An item that this share of a set has is no filler, whatever its ratings."""
_ALLOWANCE = 2
"""The model is rough, and in a large set a small error is significant. So a target must beat twice its chance."""
_FEWEST_HITS, _TARGET_SHARE = 4, 0.05


@dataclass(frozen=True, repr=False, eq=False)
class Hits:
    """One entry for each set and item that stand out, with the zone in which they do so most. The surest come first."""

    sets: Places
    items: Places
    zones: Places
    counts: Places
    surprise: Floats


class TargetTest:
    def __init__(self, profiles: Profiles) -> None:
        self._profiles, self._strata, self._rated = profiles, Strata(profiles.popularity), profiles.matrix()
        self.zones = ZONES if profiles.scale else ZONES[:1]
        self._in_zone = [profiles.matrix(in_zone(profiles.ratings, zone)) for zone in range(len(self.zones))]
        for matrix in self._in_zone:
            matrix.eliminate_zeros()
        self._by_item: Floats = np.stack([matrix.sum(axis=0) for matrix in self._in_zone])
        self._by_account: Floats = np.stack([matrix.sum(axis=1) for matrix in self._in_zone], axis=1)
        self.tests = profiles.item_count * len(self.zones)

    def of_group(self, accounts: Places) -> Hits:
        return self.hits(accounts[None], _TARGET_SHARE)

    def targets(self, accounts: Places) -> Hits:
        """Only those that would stand out among all the items."""
        hits = self.of_group(accounts)
        return Hits(*(column[hits.surprise > bar(self.tests)] for column in vars(hits).values()))

    def on_target(self, accounts: Places) -> Places:
        """Those of them that hit their surest target, which they must have."""
        hits = self.of_group(accounts)
        return np.asarray(accounts[self._in_zone[hits.zones[0]][accounts][:, hits.items[:1]].toarray().ravel() > 0])

    def against_other_raters(self, accounts: Places, hits: Hits) -> Floats:
        """The surprise of the ratings alone, taking for granted that these accounts rated their targets."""
        raters = np.bincount(self._profiles.histories.readers(accounts).items)[hits.items]
        others = self._profiles.popularity[hits.items] - raters
        return contrast(hits.counts, raters, self._by_item[hits.zones, hits.items] - hits.counts, others)

    def hits(self, sets: Places, least_share: float) -> Hits:
        """`sets` has one row of accounts for each. An item counts only if this share of a set hits it."""
        count, size = sets.shape
        starts = np.arange(count + 1, dtype=np.int32) * np.int32(size)
        members = csr_array(
            (np.ones(sets.size, np.float32), sets.ravel().astype(np.int32), starts), (count, len(self._profiles))
        )
        rated = members @ self._rated
        rows, items, zones, counts = self._frequent(members, max(_FEWEST_HITS, least_share * size))
        if not len(rows):
            return Hits(rows, items, zones, counts, np.zeros(0))
        raters = np.asarray(rated[rows, items])
        totals = (rated @ self._strata.matrix).toarray().astype(np.float64)
        band = self._strata.of_item[items]
        popularity = self._profiles.popularity[items]
        among_peers = totals[rows, band] / size * popularity / self._strata.totals[band]
        outsiders = popularity - raters
        chance = np.maximum(among_peers, outsiders / max(len(self._profiles) - size, 1)).clip(max=1)
        if self._profiles.scale:
            leaning = np.asarray(members @ self._by_account)[rows, zones] - counts
            leaning = (leaning + 1) / (totals.sum(axis=1)[rows] - raters + 2)
            chance *= self._extreme(zones, self._by_item[zones, items] - counts, outsiders, leaning)
        found = surprise(counts, size, _ALLOWANCE * chance)

        order = np.argsort(-found)
        best = order[np.unique((rows.astype(np.int64) << 32 | items)[order], return_index=True)[1]]
        shared = order[np.isin(order, best) & (found[order] > bar(1))]
        rated.data[rated.data >= TEMPLATE * size] = np.nan
        rated[rows[shared], items[shared]] = np.nan
        found /= self._dispersion(rated, size)[rows]
        return Hits(rows[shared], items[shared], zones[shared], counts[shared], found[shared])

    def _frequent(self, members: Matrix, least: float) -> Places:
        parts = []
        for zone, matrix in enumerate(self._in_zone):
            hits = (members @ matrix).tocoo()
            kept = hits.data >= least
            parts.append([hits.row[kept], hits.col[kept], np.full(kept.sum(), zone), hits.data[kept].astype(int)])
        return np.hstack(parts)

    def _extreme(self, zones: Places, hits: Floats, raters: Floats, leaning: Floats) -> Floats:
        """The item's odds of the zone among outsiders, times the set's leaning if that is towards the zone."""
        usual = ((self._by_item.sum(axis=1) + 1) / (self._rated.nnz + 2))[zones].clip(max=1 - 1e-6)
        odds = (hits + 2 * usual) / (raters - hits + 2 * (1 - usual))
        odds *= np.maximum(leaning / (1 - leaning) * (1 - usual) / usual, 1)
        return np.asarray(odds / (1 + odds))

    def _dispersion(self, counts: Matrix, size: int) -> Floats:
        """The variance of items' counts within their strata over the binomial one. A NaN leaves an item out."""

        def by_stratum(values: Floats | Mask) -> Floats:
            table = csr_array((values.astype(np.float64), counts.indices, counts.indptr), counts.shape)
            return np.asarray((table @ self._strata.matrix).toarray())

        known = np.nan_to_num(counts.data)
        items, totals, squares = (
            self._strata.sizes - by_stratum(np.isnan(counts.data)),
            *map(by_stratum, (known, known**2)),
        )
        means = totals / np.maximum(items, 1)
        seen, binomial = (squares - totals * means).sum(axis=1), (totals * (1 - means / size)).sum(axis=1)
        return np.asarray(np.maximum(seen / np.maximum(binomial, 1e-9), 1))


def in_zone(ratings: Floats, zone: int) -> Mask:
    low, high = ZONES[zone]
    return (low <= ratings) & (ratings <= high)
