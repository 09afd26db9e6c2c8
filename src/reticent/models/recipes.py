"""The order in which each model asks for noisy sums, and how it chooses its settings from the ones before.

A recipe sees readers only through `Histories.total`, and hands each total straight to the curator. So every choice
made here depends on public or noised values alone. The constants were set on public data; docs/model.md says how.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.errors import OptionError
from reticent.models.counts import Audience, census, item_counts, shortened
from reticent.models.denoise import denoise_counts, denoise_pairs
from reticent.models.links import MAX_LEARNED_ITEMS, Links
from reticent.models.pairs import PairFrame, pair_sums
from reticent.models.regression import regress
from reticent.privacy.curator import WHOLE_BUDGET, Curator, Noisy

# Percentages of the budget. Naming items without a catalogue takes sharper counts.
_CENSUS_SHARE = 1
_COUNT_SHARES = (6, 50)
_SELECTION_SHARES = (20, 95)
_KEPT_FOR_PAIRS = 36

_READERS_PER_SIGMA = 150  # with this many readers for each unit of noise, counts would need the whole budget
_AMPLE_ITEMS = 150  # with fewer learnable items, sharper counts are worth more than sharper pairs
_FEWEST_ITEMS = 45  # with fewer, pairs do worse than popularity...
_MOST_OF_THE_READING = 0.7  # ...unless those few are this share of all that is read
_CONTENDERS_GAIN = 1.6  # roughly how much counts grow when the other items are left out


@dataclass(frozen=True, repr=False)
class Learned:
    items: NDArray[np.intp]
    """Those that may be named: the ones with links first, the others by falling count."""
    counts: NDArray[np.float64]
    links: Links
    readers: int | None = None


Recipe = Callable[[Histories, int, Curator], Learned]
"""From the liked items of each reader, and how many items they are numbered among."""


def popularity(histories: Histories, items: int, curator: Curator) -> Learned:
    """The same list for everyone, with the whole budget spent on counts."""
    tally = _Tally(histories, items, curator, curator.remaining)
    return Learned(*tally.ranked(), Links.none())


def item_pairs(histories: Histories, items: int, curator: Curator) -> Learned:
    """Count readers, then items, then pairs among the items that have enough readers to show through the noise.

    A site too small for pairs spends everything on counts, and so loses nothing by having tried.
    """
    audience = Audience.from_census(curator.release(histories.total(census), _CENSUS_SHARE))
    share = _first_count_share(audience, curator)
    tally = _Tally(histories, items, curator, share)

    def learnable(at_least: int) -> int:
        return _learnable(tally.ranked()[1], curator.sigma(curator.remaining), audience, at_least)

    if curator.cost and not learnable(_AMPLE_ITEMS):
        tally.count_again(min(share * 3 // 2, curator.remaining - _KEPT_FOR_PAIRS))
    if not (size := learnable(_FEWEST_ITEMS if curator.cost else 2)):
        tally.count_contenders(curator.remaining)
        return Learned(*tally.ranked(), Links.none(), round(audience.readers))

    order, counts = tally.ranked()
    places, frame = _places(order[:size], items), PairFrame.from_counts(counts[:size])
    sums = histories.total(lambda block: pair_sums(block.renumber(places), frame))
    pairs, noise_level = denoise_pairs(curator.release(sums, curator.remaining), frame)
    counts[:size], links = regress(pairs, counts[:size], audience.typical_length, noise_level)
    return Learned(order, counts, links, round(audience.readers))


RECIPES: dict[str, Recipe] = {"default": item_pairs, "popularity": popularity}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise OptionError(f"--model must be one of {', '.join(RECIPES)}, not {name!r}.")
    return RECIPES[name]


class _Tally:
    """Noisy counts of the items that may be named, which more budget can sharpen."""

    def __init__(self, histories: Histories, items: int, curator: Curator, share: int) -> None:
        self._histories, self._items, self._curator = histories, items, curator
        if curator.selects_items:
            sums = histories.total(lambda block: item_counts(shortened(block), items))
            self._named, self._counts = curator.select(sums, share)
        else:
            self._named, self._counts = np.arange(items), curator.release(self._sums(), share)

    def count_again(self, share: int) -> None:
        if share > 0 and self._counts.sigma:
            self._blend(self._curator.release(self._sums()[self._named], share))

    def count_contenders(self, share: int) -> None:
        """Count again only the items that did well, so that readers spend their whole bound on those."""
        if not self._counts.sigma:
            return
        contends = self._counts.values > self._counts.sigma
        places, size = _places(self._named[contends], self._items), int(contends.sum())
        noisy = self._curator.release(
            self._histories.total(lambda block: item_counts(block.renumber(places), size)), share
        )
        values = np.zeros(len(contends))
        values[contends] = noisy.values / _CONTENDERS_GAIN
        self._blend(Noisy(values, noisy.sigma / _CONTENDERS_GAIN))

    def ranked(self) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The items and their estimated counts, greatest first."""
        order = np.argsort(-self._counts.values, kind="stable")
        return self._named[order], np.minimum.accumulate(denoise_counts(self._counts)[order])

    def _sums(self) -> NDArray[np.int64]:
        return self._histories.total(partial(item_counts, items=self._items))

    def _blend(self, second: Noisy) -> None:
        first = self._counts
        weight = first.sigma**2 / (first.sigma**2 + second.sigma**2)
        self._counts = Noisy(first.values + weight * (second.values - first.values), weight**0.5 * second.sigma)


def _places(chosen: NDArray[np.intp], items: int) -> NDArray[np.int32]:
    """For `Histories.renumber`, to keep just the chosen items."""
    places = np.full(items, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places


def _first_count_share(audience: Audience, curator: Curator) -> int:
    """The fewer the readers, the more of the budget it takes just to learn what is popular."""
    need = WHOLE_BUDGET * _READERS_PER_SIGMA * curator.sigma(WHOLE_BUDGET) / audience.readers
    return int(np.clip(1.7 * need, *_SELECTION_SHARES) if curator.selects_items else np.clip(need, *_COUNT_SHARES))


def _learnable(falling_counts: NDArray[np.float64], pair_sigma: float, audience: Audience, at_least: int) -> int:
    """How many items to pair, or 0 if that is too few. Each one spreads readers' bounds thinner, and adds noise.

    An item's row of n cells holds a signal that grows with its count, and noise of length σ√n. Long histories spread
    the signal over more cells, and need more of it.
    """
    counts = falling_counts[:MAX_LEARNED_ITEMS]
    row_noise = pair_sigma * np.sqrt(np.arange(1, len(counts) + 1))
    size = int(np.count_nonzero(counts > 0.26 * audience.typical_length**0.25 * row_noise))
    all_reading = audience.readers_at_most * audience.typical_length**0.5  # what all counts would add up to
    return size if size >= at_least or (size >= 2 and counts[:size].sum() >= _MOST_OF_THE_READING * all_reading) else 0
