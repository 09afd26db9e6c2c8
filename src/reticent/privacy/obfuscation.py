"""Changing ratings on the device, before anyone else sees them.

Substitution and noise follow Berkovsky et al., "Examining Users' Attitude towards Privacy Preserving Collaborative
Filtering". They blur how much an item was liked, show plainly that it was read, and are not differential privacy.
Randomised response hides what was read, and is.

Every draw is a keyed hash of the item. So asking again gives the same answer, and there is nothing to average away.
"""

import hashlib
import math
from bisect import bisect
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import NormalDist
from typing import Literal, NamedTuple

STARS = range(1, 6)
LOWEST_LIKE = 3

Substitute = Literal["positive", "negative", "neutral", "uniform", "bell-curve", "distribution"]

_CONSTANTS = {"positive": STARS[-1], "negative": STARS[0], "neutral": 3}


@dataclass(frozen=True, repr=False)
class Dice:
    secret: bytes

    def roll(self, purpose: bytes, item: str) -> float:
        """Uniform between 0 and 1, both left out."""
        digest = hashlib.blake2b(item.encode(), digest_size=6, key=self.secret, person=purpose).digest()
        return (int.from_bytes(digest) + 0.5) / 2**48


@dataclass(frozen=True)
class Blur:
    substitute: Substitute | None
    moderate_rate: float
    extreme_rate: float
    """The chance of substitution for the lowest and highest rating, which say the most about a reader."""
    noise: float
    """The deviation of the normal noise added afterwards."""
    overall: Sequence[float]
    """How often everyone gives each number of stars."""

    def apply(self, item: str, stars: int, dice: Dice) -> int:
        rate = self.extreme_rate if stars in (STARS[0], STARS[-1]) else self.moderate_rate
        if self.substitute and dice.roll(b"whether", item) < rate:
            stars = self._substitution(dice.roll(b"which", item))
        return _nearest(stars + self.noise * NormalDist().inv_cdf(dice.roll(b"noise", item)))

    def _substitution(self, roll: float) -> int:
        if self.substitute in _CONSTANTS:
            return _CONSTANTS[self.substitute]
        weights = [1.0] * len(STARS) if self.substitute == "uniform" else self.overall
        shares = [weight / sum(weights) for weight in weights]
        if self.substitute != "bell-curve":
            return STARS[bisect(list(accumulate(shares))[:-1], roll)]
        mean = sum(share * stars for share, stars in zip(shares, STARS, strict=True))
        variance = sum(share * (stars - mean) ** 2 for share, stars in zip(shares, STARS, strict=True))
        return _nearest(mean + math.sqrt(variance) * NormalDist().inv_cdf(roll))


def _nearest(rating: float) -> int:
    return min(max(round(rating), STARS[0]), STARS[-1])


class LocalEpsilon(NamedTuple):
    per_item: float
    """Between having read any one item and not."""
    per_contribution: float
    """Between these reads and any others, as many or fewer."""


@dataclass(frozen=True)
class RandomisedResponse:
    """Each item that was read is reported with chance `keep`, and each other one with chance `decoy`."""

    keep: float
    decoy: float

    @classmethod
    def among(cls, items: int, *, keep: float, decoys: int) -> "RandomisedResponse":
        """In a small catalogue there are fewer decoys than asked for, or a report would say nothing at all."""
        return cls(keep, min(decoys / max(items, 1), keep / 2))

    def report(self, read: Collection[str], items: Iterable[str], dice: Dice) -> list[str]:
        return [item for item in items if dice.roll(b"report", item) < (self.keep if item in read else self.decoy)]

    def epsilon(self, reads: int) -> LocalEpsilon:
        present, absent = math.log(self.keep / self.decoy), math.log((1 - self.decoy) / (1 - self.keep))
        return LocalEpsilon(max(present, absent), reads * (present + absent))
