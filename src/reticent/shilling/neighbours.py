"""Each account's likeness to those most like it, a few accounts at a time: there is no accounts-by-accounts matrix.

On a large table, everyone is compared with a sample of the accounts, so that time grows only with the table.
"""

from collections.abc import Callable, Iterator

import numpy as np

from reticent.parallel import ordered_map
from reticent.shilling.profiles import Floats, Mask, Places, Profiles

_STEPS, _FEWEST_COMPARED, _CELLS_PER_BLOCK = 1_000_000_000, 200, 2_000_000
_CLOSEST, _NEAREST, _FULL_OVERLAP = 10, 25, 50


class Overlaps:
    def __init__(self, profiles: Profiles) -> None:
        rated, lengths = profiles.matrix(), profiles.lengths.astype(np.float32)

        def likeness(block: Places) -> list[Floats]:
            shared = rated @ rated[block].T.toarray()
            return [shared, shared / np.maximum(lengths[:, None] + lengths[block] - shared, 1)]

        self._nearest = _nearest(profiles, likeness, _NEAREST)
        shared, jaccard = (np.sort(values)[:, -_CLOSEST:] for values, _ in self._nearest)
        self.features = {
            "most items shared": shared[:, -1],
            "items shared": shared.mean(axis=1),
            "greatest overlap": jaccard[:, -1],
            "overlap": jaccard.mean(axis=1),
        }

    def among_nearest(self, values: Floats | Mask) -> list[Floats]:
        """Sums over each account's nearest, by items shared and by Jaccard's overlap. The closest count most."""
        return [(likeness**3 * values[others]).sum(axis=1) for likeness, others in self._nearest]


def degrees_of_similarity(profiles: Profiles) -> dict[str, Floats]:
    """DegSim is the mean Pearson correlation with the 25 nearest, centred on the items that both rated.

    DegSim' first multiplies each by min(shared items / 50, 1).
    """
    centred = profiles.centred(profiles.ratings)  # changes no correlation, and keeps the sums small
    ones, ratings, squares = (profiles.matrix(values) for values in (None, centred, centred**2))

    def likeness(block: Places) -> list[Floats]:
        its_ones, its_ratings, its_squares = (matrix[block].T.toarray() for matrix in (ones, ratings, squares))
        shared, own, its = np.maximum(ones @ its_ones, 1), ratings @ its_ones, ones @ its_ratings
        spreads = (squares @ its_ones - own**2 / shared, ones @ its_squares - its**2 / shared)
        scale = np.sqrt(np.where(np.minimum(*spreads) > 1e-5, spreads[0] * spreads[1], np.inf))
        pearson = (ratings @ its_ratings - own * its / shared) / scale
        return [pearson, pearson * np.minimum(shared / _FULL_OVERLAP, 1)]

    (plain, _), (weighted, _) = _nearest(profiles, likeness, _NEAREST)
    return {"DegSim": plain.mean(axis=1), "DegSim'": weighted.mean(axis=1)}


def through_items(profiles: Profiles, values: Floats) -> Floats:
    """The mean, over an account's items, of their raters' mean value."""
    return profiles.mean(profiles.item_mean(values[profiles.users])[profiles.items])


def _nearest(profiles: Profiles, likeness: Callable[[Places], list[Floats]], count: int) -> list[tuple[Floats, Places]]:
    """For each measure, every account's `count` greatest values with other accounts, and which those are."""
    count = min(count, len(profiles) - 1)

    def greatest(values: Floats, others: Places) -> tuple[Floats, Places]:
        kept = np.argpartition(values, -min(count, values.shape[1]), axis=1)[:, -count:]
        return np.take_along_axis(values, kept, axis=1), np.take_along_axis(others, kept, axis=1)

    def compare(block: Places) -> list[tuple[Floats, Places]]:
        measures = likeness(block)
        for values in measures:
            values[block, np.arange(len(block))] = -np.inf
        return [greatest(values, np.broadcast_to(block.astype(np.int32), values.shape)) for values in measures]

    parts = ordered_map(compare, _blocks(profiles))
    nearest = next(parts)
    for part in parts:
        nearest = [
            greatest(np.hstack([values, more_values]), np.hstack([others, more_others]))
            for (values, others), (more_values, more_others) in zip(nearest, part, strict=True)
        ]
    return nearest


def _blocks(profiles: Profiles) -> Iterator[Places]:
    affordable = max(_STEPS // (len(profiles.items) + 10 * len(profiles)), _FEWEST_COMPARED)
    compared = profiles.neutral_order[:: -(-len(profiles) // affordable)]
    width = max(_CELLS_PER_BLOCK // max(len(profiles), profiles.item_count), 8)
    return (compared[start : start + width] for start in range(0, len(compared), width))
