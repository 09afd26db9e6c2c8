"""A cap on how many readers an item's links can reach. It works on noisy values, and so costs no privacy.

Fakes gain most by tying their target to popular items, which many readers have in their histories. Real items are tied
to popular ones too, but about in proportion to their own readers. So each item's links, weighted by the popularity of
where they come from, are held against those of items that are as popular, and cut by a little more than any excess.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reticent.models.links import Links

_ALLOWED = {1: 1.25, 2: 1.7}  # times the usual, for the sum of those weighted links and for their Euclidean length
_PENALTY = 1.3  # at 1 a heavy push would still pay, and far above it a push would be a way to sink an item
_ITEMS_PER_BAND = 60


def reaches(links: Links, popularity: NDArray[np.floating]) -> dict[int, NDArray[np.float64]]:
    """The links to each item, each times the popularity of its source: their sum, and their Euclidean length."""
    shares, gains = (popularity / (popularity.sum() or 1)).astype(np.float32), links.dense()
    np.fill_diagonal(np.maximum(gains, 0, out=gains), 0)
    means = shares @ gains
    return {1: means.astype(np.float64), 2: np.sqrt(shares**2 @ np.square(gains, out=gains), dtype=np.float64)}


def within_reach(links: Links, counts: NDArray[np.float64]) -> Links:
    if len(links) < _ITEMS_PER_BAND:
        return links
    sizes, excess = np.log(np.maximum(counts, 1e-9)), np.zeros(len(links))
    bands = np.array_split(np.argsort(sizes), len(links) // _ITEMS_PER_BAND)
    for power, reach in reaches(links, counts).items():
        ratios = np.log(np.maximum(reach, 1e-30)) - sizes
        # Items with no links at all say nothing of what is usual for the others.
        linked = [band[reach[band] > 0] for band in bands if reach[band].any()]
        if linked:
            middles, medians = ([np.median(values[band]) for band in linked] for values in (sizes, ratios))
            usual = np.interp(sizes, middles, medians)
            excess = np.maximum(excess, ratios - usual - np.log(_ALLOWED[power]))
    return replace(links, target=(links.target * np.exp(-_PENALTY * excess)).astype(np.float32))
