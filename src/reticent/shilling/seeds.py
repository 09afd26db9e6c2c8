"""Two searches for a handful of accounts that cannot all be genuine."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from reticent.parallel import WORKERS, ordered_map
from reticent.shilling.profiles import Floats, Places, Profiles
from reticent.shilling.significance import bar, contrast, surprise
from reticent.shilling.targets import TargetTest
from reticent.shilling.taste import NO_TASTE

_SIZES = (8, 20, 50, 150, 500)
_COVER = 3
"""How many neighbourhoods of each size an account is in, on average."""
_ENTRIES_PER_BLOCK = 2_000_000


@dataclass(frozen=True, repr=False, eq=False)
class Seed:
    accounts: Places
    evidence: float
    """−ln of the chance that a search of this width finds as much among genuine accounts."""
    has_target: bool = True


def around_targets(profiles: Profiles, points: Floats, test: TargetTest) -> list[Seed]:
    """Accounts of nearly the same shape that share a target. Shapes say nothing of which items, so they should not."""
    order = profiles.neutral_order
    tree, blocks = KDTree(points[order]), []
    for size in (size for size in _SIZES if 2 * size <= len(order)):
        centres = order[:: size // _COVER]
        sets = order[np.asarray(tree.query(points[centres], size, eps=0.5, workers=WORKERS)[1])]
        blocks += np.array_split(sets, min(len(sets), 1 + int(profiles.lengths[sets].sum()) // _ENTRIES_PER_BLOCK))
    tests = sum(map(len, blocks)) * test.tests

    def search(sets: Places) -> list[Seed]:
        hits, most = test.hits(sets, 0.25), np.zeros(len(sets))
        np.maximum.at(most, hits.sets, hits.surprise)
        return [Seed(sets[row], most[row] - np.log(tests)) for row in np.flatnonzero(most > bar(tests))]

    return [seed for seeds in ordered_map(search, blocks) for seed in seeds]


def without_taste(profiles: Profiles, taste: Floats) -> Iterator[Seed]:
    """A heap of accounts with no taste, at a length or range of lengths where people show much. It needs no target.

    Taste shows more in longer profiles, so the share without any should be no greater than among slightly shorter
    ones. And below its peak the density of people's taste only rises, so no more of them should lie within 2 of zero
    than from 2 to 6. Failing either test is enough.
    """
    lengths = profiles.lengths
    has_choice = lengths < np.count_nonzero(profiles.popularity) / 2
    in_heap = has_choice & (taste < NO_TASTE)
    kinds = (has_choice, in_heap, has_choice & (taste >= 3 * NO_TASTE))
    sorted_lengths = [np.sort(lengths[kind]) for kind in kinds]

    def count(lows: ArrayLike, highs: ArrayLike) -> list[Places]:
        return [np.asarray(np.searchsorted(kind, highs) - np.searchsorted(kind, lows)) for kind in sorted_lengths]

    ends = np.unique(np.ceil(2 ** np.arange(0, np.log2(lengths.max()) + 1, 0.25)).astype(int))
    windows = [(length, length + 1) for length in np.unique(lengths)]
    windows += [(low, high) for place, low in enumerate(ends) for high in (*ends[place + 1 : place + 7], ends[-1] + 1)]
    lows, highs = np.array(windows).T
    accounts, heap, much = count(lows, highs)
    shorter, shorter_heap, _ = count(lows / 2, lows)
    found = np.maximum(contrast(heap, accounts, shorter_heap, shorter), surprise(heap, accounts - much, 0.5))
    # Both hold only where most other accounts of about that length are well clear of the heap.
    around, around_heap, around_much = count(lows / 2, highs * 2)
    found *= (2 * around_much > around - heap) & (4 * (around_heap - heap) < around - heap)
    tests = 2 * len(windows)
    for at in np.flatnonzero(found > bar(tests)):
        within = (lows[at] <= lengths) & (lengths < highs[at])
        yield Seed(np.flatnonzero(in_heap & within), found[at] - np.log(tests), has_target=False)
