"""The noisy sums that a model is a function of, and that function. Nothing here sees a reader."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from reticent.models.contents import Contents, rounded
from reticent.models.counts import Audience, NoisyCounts
from reticent.models.denoise import denoise_counts, denoise_pairs
from reticent.models.follows import FollowEvidence
from reticent.models.links import MAX_LEARNED_ITEMS, Links
from reticent.models.pairs import NoisyPairs
from reticent.models.parts import Part
from reticent.models.reach import within_reach
from reticent.models.regression import regress
from reticent.privacy.accounting import Guarantee

FEWEST_ITEMS = 45  # with fewer, pairs do worse than popularity...
_CLEAR_SIGNAL = 30  # the squared length of all counts, in units of the noise
_MOST_OF_THE_READING = 0.7  # ...unless those few are this share of all that is read


@dataclass(frozen=True, repr=False)
class Sums:
    audience: Audience
    counts: NoisyCounts
    pairs: NoisyPairs | None = None
    follows: FollowEvidence | None = None


@dataclass(frozen=True, repr=False)
class Learned:
    items: NDArray[np.intp]
    """Those that may be named: the ones with links first, the others by falling count."""
    counts: NDArray[np.float64]
    links: Links
    readers: int | None = None
    parts: dict[str, Part] = field(default_factory=dict)
    """By their fields of `Contents`, with items numbered as they are in the values of `items`."""
    clarity: float = 1
    noisy: NoisyCounts | None = None
    """The counts as they were released."""
    people: list[str] | None = None

    def popularity(self) -> NDArray[np.float32]:
        """Each count as a share of those with links, or of all if none has any, times their clarity."""
        counts = np.maximum(self.counts, 0)
        return rounded(self.clarity * counts / (counts[: len(self.links) or None].sum() or 1))

    def contents(self, name: str, ids: list[str], guarantee: Guarantee | None) -> Contents:
        """`ids` are those of `items`."""
        return Contents(
            name=name,
            guarantee=guarantee,
            from_catalog=False,
            readers=self.readers,
            rating_scale=None,
            items=ids,
            popularity=self.popularity(),
            links=self.links,
            people=self.people,
            **{name: part.take(self.items) for name, part in self.parts.items()},  # type: ignore[arg-type]
        )


def finish(sums: Sums) -> Learned:
    order, counts = ranked(sums.counts)
    links, how_clear = Links.none(), clarity(counts, float(np.median(sums.counts.sigma)) if len(counts) else 0)
    if sums.pairs is not None:
        size, places = len(sums.pairs.items), np.zeros(order.max() + 1, np.intp)
        places[order] = np.arange(len(order))
        linked = places[sums.pairs.items]
        linked_first = np.concatenate([linked, np.delete(np.arange(len(order)), linked)])
        pairs, noise_level = denoise_pairs(sums.pairs)
        refined, links = regress(pairs, counts[linked], sums.audience.typical_length, noise_level)
        if len(links):
            order, counts = order[linked_first], counts[linked_first]
            counts[:size], links = refined, within_reach(links, refined)
    parts: dict[str, Part] = {} if sums.follows is None else {"follows": sums.follows.finished()}
    return Learned(
        order, counts, links, round(sums.audience.readers), parts, 1 if len(links) else how_clear, sums.counts
    )


def clarity(estimates: NDArray[np.float64], sigma: float) -> float:
    """Near 0 if noise alone would give such estimated counts, and near 1 if some stand well above it. Popularity is
    scaled by this, so that on a tiny site it gives way to content and recency."""
    signal = float(estimates @ estimates)
    return signal**2 / (signal**2 + (_CLEAR_SIGNAL * sigma**2) ** 2) if signal and sigma else 1


def ranked(noisy: NoisyCounts) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The items and their estimated counts, greatest first."""
    counts = denoise_counts(noisy.values, noisy.sigma)
    order = np.lexsort((-noisy.values, -counts))
    return noisy.items[order], counts[order]


def learnable(
    falling_counts: NDArray[np.float64], pair_sigma: float, audience: Audience, noisy: NoisyCounts, at_least: int
) -> int:
    """How many items to pair, or 0 if that is too few. Each one spreads readers' bounds thinner, and adds noise.

    An item's row of n cells holds a signal that grows with its count, and noise of length σ√n. Long histories spread
    the signal over more cells, and need more of it.
    """
    counts = falling_counts[:MAX_LEARNED_ITEMS]
    row_noise = pair_sigma * np.sqrt(np.arange(1, len(counts) + 1))
    size = int(np.count_nonzero(counts > 0.26 * audience.typical_length**0.25 * row_noise))
    all_reading = min((audience.readers + audience.margin) * audience.typical_length**0.5, noisy.total_at_most())
    return size if size >= at_least or (size >= 2 and counts[:size].sum() >= _MOST_OF_THE_READING * all_reading) else 0
