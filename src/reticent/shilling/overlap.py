"""Crowds that work through the same lists of items: accounts in company that overlaps a great deal.

The score is the logarithm of the mean Jaccard overlap with the ten nearest accounts, averaged three times over an
account's items and their raters. Otsu's rule cuts it in two whether or not there is anything to find.
"""

import numpy as np

from reticent.shilling.neighbours import Overlaps, through_items
from reticent.shilling.profiles import Floats, Profiles

_SMOOTHINGS, _NO_OVERLAP = 3, 0.001


def crowdedness(profiles: Profiles) -> Floats:
    scores = np.log1p(Overlaps(profiles).features["overlap"] / _NO_OVERLAP)
    for _ in range(_SMOOTHINGS):
        scores = through_items(profiles, scores)
    return np.asarray(scores)


def otsu(values: Floats) -> float:
    """The greatest value of the lower part, at the cut that leaves the most variance between the two parts."""
    rising = np.sort(values)
    below = np.arange(1, len(rising) + 1)
    between = np.cumsum(rising - rising.mean()) ** 2 / (below * np.maximum(len(rising) - below, 1))
    return float(rising[between.argmax()])
