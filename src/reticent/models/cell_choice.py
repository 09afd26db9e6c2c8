"""Which cells to ask for, and how many ones, from what noisy sums have shown so far.

Every cell's noise grows with √m. A reader with fewer than m things to say wastes the difference, and one with more must
leave some out. So m is set near what the typical reader has.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reticent.models.cells import CENSUS_CELLS, MAX_CELLS, MAX_MULTIPLIER, MAX_ONES, ROWS, Cells
from reticent.models.counts import Audience, NoisyCounts
from reticent.models.sums import FEWEST_ITEMS, learnable, ranked

MAX_NEWS_CELLS = 42_000
MAX_STEPPED = 192
RARITY_UNIT = 16
"""An item with a count of 1 for each reader has this rarity."""

_MAX_NAMED = 1000
_FEWEST_SHARED, _SHARED_PER_ITEM, _SHARED_BESIDE_PAIRS = 600, 24, 6000
_UNKNOWN_GAIN, _UNKNOWN_LENGTH = 2.4, 16
_PAIRS_PER_SQUARE = 0.65  # a little more than the typical reader has, since the longer histories have far more
_ONES_PER_NEWS_READ = 1.5
_COUNTED_IN_FULL, _MOST_COUNTED = 0.7, 1.1  # as multiples of the typical length


def for_counts(ids: Sequence[str], known: NoisyCounts | None, audience: Audience | None, salt: int) -> Cells:
    """Items only. Whatever is known of them is numbered as in `ids`."""
    order, counts = _best_known(ids, known)
    if audience is None:
        gain, counted = _UNKNOWN_GAIN, float(_UNKNOWN_LENGTH)
    else:
        gain, counted = math.sqrt(_COUNTED_IN_FULL * audience.typical_length), _MOST_COUNTED * audience.typical_length
    ones = counted * _ones_per_item(ids, counts, audience)
    return _cells(ids, order, max(ones, ROWS), gain, salt, MAX_CELLS)


def for_pairs(
    ids: Sequence[str], known: NoisyCounts, audience: Audience, sigma: float, salt: int = 0, counting: float = 0
) -> Cells | None:
    """`sigma` is the noise that the direct channel would add. `None` if too few items would show through it.

    `counting` is the share of the ones that goes on counting items, which then all have cells.
    """
    order, counts = ranked(known)
    named, named_counts = _best_known(ids, known)
    room = MAX_CELLS - CENSUS_CELLS - (len(named) + min(_shared(ids, named), _SHARED_BESIDE_PAIRS) if counting else 0)
    size = learnable(counts, sigma, audience, known, FEWEST_ITEMS if sigma else 2)
    if not (size := min(size, (math.isqrt(8 * room) - 1) // 2)):
        return None
    length = audience.typical_length
    pairs = min(_PAIRS_PER_SQUARE * (length * _share(counts[:size], audience)) ** 2, size * (size - 1) / 2)
    rarities = _rarities(counts[:size], audience)
    if not counting:
        items = tuple(ids[item] for item in order[:size].tolist())
        return Cells(min(1 + math.ceil(pairs), MAX_ONES), items=items, rarities=rarities)
    gain = max(1, min(pairs * counting / (1 - counting) / math.sqrt(length), math.sqrt(_COUNTED_IN_FULL * length)))
    ones = max(gain * math.sqrt(length) * _ones_per_item(ids, named_counts, audience), ROWS) + pairs
    return _cells(ids, named, ones, gain, salt, MAX_CELLS, rarities)


def for_steps(ids: Sequence[str], live: NDArray[np.intp], audience: Audience, salt: int, *, counts_too: bool) -> Cells:
    """`live` are the items that are likeliest to be read, best first."""
    rarities, length = (RARITY_UNIT,) * min(len(live), MAX_STEPPED), audience.typical_length
    if not counts_too:
        items = tuple(ids[item] for item in live[:MAX_STEPPED].tolist())
        return Cells(1 + min(math.ceil(length), len(items) ** 2), items=items, rarities=rarities, steps=True)
    gain = math.sqrt(_COUNTED_IN_FULL * length)
    return _cells(
        ids,
        live[: 2 * MAX_STEPPED],
        max(_ONES_PER_NEWS_READ * length, ROWS),
        gain,
        salt,
        MAX_NEWS_CELLS,
        rarities,
        steps=True,
    )


def _best_known(ids: Sequence[str], known: NoisyCounts | None) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The items to name, and their counts. A small catalogue is named whole."""
    if known is None:
        return np.arange(len(ids) if len(ids) <= _MAX_NAMED else 0), np.zeros(0)
    order, counts = ranked(known)
    return order[:_MAX_NAMED], counts[:_MAX_NAMED]


def _share(counts: NDArray[np.float64], audience: Audience) -> float:
    """Of all reading."""
    return min(float(counts.sum()) / (audience.readers * math.sqrt(audience.typical_length)), 1)


def _ones_per_item(ids: Sequence[str], named_counts: NDArray[np.float64], audience: Audience | None) -> float:
    if len(ids) <= _MAX_NAMED:
        return 1
    return ROWS - (ROWS - 1) * (_share(named_counts, audience) if audience else 0)


def _rarities(counts: NDArray[np.float64], audience: Audience) -> tuple[int, ...]:
    return tuple(np.clip(np.rint(RARITY_UNIT * audience.readers / counts), 1, 2**30).astype(int).tolist())


def _shared(ids: Sequence[str], named: NDArray[np.intp]) -> int:
    """There are always some, for items that come out during the epoch."""
    return _FEWEST_SHARED + _SHARED_PER_ITEM * max(len(ids) - len(named), 0)


def _cells(
    ids: Sequence[str],
    named: NDArray[np.intp],
    ones: float,
    gain: float,
    salt: int,
    most: int,
    rarities: tuple[int, ...] = (),
    *,
    steps: bool = False,
) -> Cells:
    """With as many shared cells as help and fit, and one more one, for the census."""
    items = tuple(ids[item] for item in named.tolist())
    unshared = Cells(1, items=items, rarities=rarities, steps=steps).length
    width = min(_shared(ids, named), most - unshared) // ROWS
    multipliers = np.random.default_rng(salt).integers(MAX_MULTIPLIER // 2, MAX_MULTIPLIER, ROWS).tolist()
    max_ones = min(1 + math.ceil(ones), unshared + ROWS * width, MAX_ONES)
    return Cells(max_ones, round(gain, 2), items, rarities, steps, width, tuple(multipliers))
