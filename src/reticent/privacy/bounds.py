"""Every statistic gives each reader an integer vector of Euclidean norm at most `BOUND`.

That one fact sets the noise and caps what a fake account can move. It is enforced in integers, because rounding in
floating point could let a crafted history through.
"""

import numpy as np
from numpy.typing import NDArray

BOUND = 2**36

MAX_READERS = 2**27 - 1
"""Even if all of them put their whole bound on one cell, the sum fits in 64 bits."""

_MAX_SQUARED_NORM = 2**62


def multipliers(squared_norms: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each vector, the factor that brings its norm as near to `BOUND` as whole numbers allow; 0 for no vector."""
    if len(squared_norms) and not 0 <= squared_norms.min() <= squared_norms.max() <= _MAX_SQUARED_NORM:
        raise OverflowError("A statistic's squared norm does not fit in 62 bits.")
    # The float root is off by less than 1, and the integer comparison settles which way.
    roots = np.sqrt(squared_norms).astype(np.int64)
    roots += roots * roots < squared_norms
    return np.where(roots > 0, BOUND // np.maximum(roots, 1), 0)
