"""An exact sampler of the discrete Gaussian, P(x) ∝ exp(−x² / 2σ²) over all integers.

Noise drawn in floating point leaves gaps that give the true value away, so this is rejection sampling on random bits:

1. Take a width w ≥ σ·√(2 ln 2), a block k ≥ 0 with chance 2^−(k+1), and x uniformly from [k·w, (k+1)·w).
2. Keep x with chance 2^k · exp(−x² / 2σ²), which is at most 2^(k − k²) ≤ 1.
3. Give it a random sign, and reject −0 so that zero is not counted twice.

Step 2 compares the chance with a uniform number of which only the first bits are drawn. Floating point settles the
comparison where the two are far apart. Where they are close, more bits are drawn and the chance is enclosed in exact
fractions until they differ. So no rounding ever decides.

The bits come from the operating system, and nothing can seed them.
"""

import os
import secrets
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

MAX_SIGMA = 2**53

_WIDTH_PER_SIGMA = Fraction(11775, 10000)  # just above √(2 ln 2) = 1.17741...
_PREFIX_BITS = 15
_FLOAT_MARGIN = 1e-9  # a thousand times the worst error of exp() on these arguments
_BATCH = 1 << 16  # small enough to stay in the processor's cache


def discrete_gaussian(sigma: int, size: int) -> NDArray[np.int64]:
    """`size` independent draws with scale `sigma`."""
    if not 1 <= sigma <= MAX_SIGMA:
        raise ValueError(f"sigma must be an integer from 1 to {MAX_SIGMA}.")
    noise = np.empty(size, np.int64)
    filled = 0
    while filled < size:
        kept = _attempt(sigma, min(_BATCH, 2 * (size - filled) + 16))[: size - filled]
        noise[filled : filled + len(kept)] = kept
        filled += len(kept)
    return noise


def _attempt(sigma: int, tries: int) -> NDArray[np.int64]:
    width = int(sigma * _WIDTH_PER_SIGMA) + 1
    offsets = _uniform_below(width, tries)
    blocks = _geometric(len(offsets))
    magnitudes = blocks * width + offsets

    words = _random_words(np.uint16, len(offsets))
    negative, prefixes = (words & 1).astype(np.bool_), words >> (16 - _PREFIX_BITS)
    chances = np.exp((blocks + _PREFIX_BITS) * np.log(2) - np.square(magnitudes / sigma) / 2)  # in units of the prefix
    keep = prefixes + 1 < chances * (1 - _FLOAT_MARGIN)
    for close in np.flatnonzero(~keep & (prefixes <= chances * (1 + _FLOAT_MARGIN))):
        keep[close] = _keep_exactly(int(magnitudes[close]), int(blocks[close]), sigma, int(prefixes[close]))

    keep &= ~(negative & (magnitudes == 0))
    magnitudes *= 1 - 2 * negative.view(np.int8)
    return magnitudes.compress(keep)


def _keep_exactly(magnitude: int, block: int, sigma: int, prefix: int) -> bool:
    """Whether a uniform number that begins with the bits of `prefix` is below 2^block · exp(−magnitude² / 2σ²)."""
    bits = _PREFIX_BITS
    while True:
        prefix, bits = prefix << 32 | secrets.randbits(32), bits + 32
        down, up = Context(bits, ROUND_FLOOR), Context(bits, ROUND_CEILING)
        # Decimal's exp() is correctly rounded, so its neighbours enclose the true value.
        low = down.next_minus(down.exp(down.divide(-(magnitude**2), 2 * sigma**2)))
        high = up.next_plus(up.exp(up.divide(-(magnitude**2), 2 * sigma**2)))
        if Fraction(prefix + 1, 1 << bits + block) <= Fraction(low):
            return True
        if Fraction(prefix, 1 << bits + block) >= Fraction(high):
            return False


def _uniform_below(limit: int, tries: int) -> NDArray[np.int64]:
    """At most `tries` uniform integers. Words from the last, incomplete cycle would favour small values."""
    words = _random_words(np.uint64, tries)
    cycles = words // np.uint64(limit)
    remainders = (words - cycles * np.uint64(limit)).view(np.int64)
    return np.asarray(remainders.compress(cycles < 2**64 // limit))


def _geometric(size: int) -> NDArray[np.int64]:
    """The number of zero bits before the first one in an endless random stream."""
    octets = _random_words(np.uint8, size)
    zeros: NDArray[np.int64] = np.bitwise_count(~octets & (octets - 1)).astype(np.int64)
    if len(unfinished := np.flatnonzero(octets == 0)):
        zeros[unfinished] += _geometric(len(unfinished))
    return zeros


def _random_words[Word: (np.uint8, np.uint16, np.uint64)](kind: type[Word], size: int) -> NDArray[Word]:
    return np.frombuffer(os.urandom(size * np.dtype(kind).itemsize), kind)
