"""Private set selection: which items may be named when no public catalogue lists them.

This is the weighted Gaussian mechanism of Gopi et al., "Differentially Private Set Union", 2020. A reader with t items
adds 1/√t to each. Items that others touched are covered by the noise, like any cell. The only further risk is that
one of the t items is theirs alone and passes the threshold, which is therefore set so that this has chance at most δ.
"""

import math
from statistics import NormalDist

from reticent.privacy.bounds import BOUND

MAX_ITEMS_PER_READER = 1000


def threshold(sigma: int, delta: float) -> int:
    """The noisy count, in integer units, that an item must exceed."""
    # A union bound over the reader's items. The discrete tail beyond m lies under the continuous one beyond m − 1.
    worst = max(
        BOUND / math.sqrt(items) - sigma * NormalDist().inv_cdf(delta / items)
        for items in range(1, MAX_ITEMS_PER_READER + 1)
    )
    return math.ceil(worst * (1 + 1e-9)) + 1
