"""The noisy sums of all epochs so far, added up. They are as safe to publish as the model that is made from them."""

import io
import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.rates import Rates, Step
from reticent.aggregation.trend import Trend
from reticent.models.follows import FollowEvidence
from reticent.models.pairs import NoisyPairs, symmetric
from reticent.models.parts import inverse
from reticent.models.products import upper_triangle
from reticent.privacy.obfuscation import STARS


@dataclass(frozen=True, repr=False)
class PairTotals:
    """A pair has been measured ever since the later of its two items came in, and shares that item's denominators."""

    items: NDArray[np.intp]
    weights: NDArray[np.float64]
    """Fixed when an item comes in, since sums under different weights cannot be added."""
    rates: Rates
    """One for each item, of which only the denominators matter."""
    cells: NDArray[np.float32]
    """Σ w·sum, with the centred part above the diagonal and the popular part below."""

    @classmethod
    def none(cls) -> PairTotals:
        return cls(np.zeros(0, np.intp), np.zeros(0), Rates.none(), np.zeros((0, 0), np.float32))

    def places_of(self, items: NDArray[np.intp]) -> NDArray[np.intp]:
        places = {item: place for place, item in enumerate(self.items.tolist())}
        return np.array([places.get(item, -1) for item in items.tolist()], np.intp)

    def take(self, places: NDArray[np.intp]) -> PairTotals:
        """A place of −1 gives an item of which nothing is known."""
        centred, popular = (np.pad(part, (0, 1))[np.ix_(places, places)] for part in self._parts())
        items, weights = (np.append(column, 0)[places] for column in (self.items, self.weights))
        return PairTotals(items, weights, self.rates.take(places), _packed(centred, popular))

    def plus(self, pairs: NoisyPairs, step: Step) -> PairTotals:
        """Items that were not paired this time are forgotten."""
        earlier = self.take(self.places_of(pairs.items))
        cells = step.ageing * earlier.cells + step.readers / float(pairs.sigma) * _packed(pairs.centred, pairs.popular)
        rates = earlier.rates.plus(np.zeros(len(pairs.items)), pairs.sigma, step)
        return PairTotals(pairs.items, pairs.weights, rates, cells)

    def as_one_release(self, readers: float) -> NoisyPairs:
        deviations = np.sqrt(self.rates.variance)
        scales = np.minimum.outer(deviations, deviations).astype(np.float32)
        centred, popular = (part / scales for part in self._parts())
        return NoisyPairs(self.items, self.weights, centred, popular, readers * self.rates.noise)

    def _parts(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        upper, size = upper_triangle(len(self.items)), len(self.items)
        return symmetric(self.cells[upper], size), symmetric(self.cells.T[upper], size)


def _packed(centred: NDArray[np.float32], popular: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.where(upper_triangle(len(centred)), centred, popular)


@dataclass(frozen=True, repr=False)
class Totals:
    ids: list[str]
    audience: Rates
    """One cell: the logarithm of a history's length, with the noise of an epoch's whole budget."""
    stars: Rates
    counts: Rates
    trend: Trend
    pairs: PairTotals
    follows: FollowEvidence
    epochs: int
    seconds: float = 0
    """How long those epochs lasted in all."""
    absences: dict[str, int] = field(default_factory=dict)
    """For each item that has left the catalogue and is still kept, how many epochs have closed without it."""

    @classmethod
    def none(cls) -> Totals:
        return cls(
            [],
            Rates.none(1),
            Rates.none(len(STARS)),
            Rates.none(),
            Trend(Rates.none()),
            PairTotals.none(),
            FollowEvidence.none(),
            0,
        )

    def star_shares(self) -> list[float]:
        """How often each number of stars is given. The more noise there is, the nearer this stays to even shares."""
        is_known = self.stars.exposure.all()  # the split channel carries no stars
        weights = np.maximum(self.stars.values, 0) + self.stars.noise if is_known else np.ones(len(STARS))
        shares: list[float] = (weights / weights.sum()).round(4).tolist()
        return shares

    def for_items(self, ids: list[str]) -> Totals:
        """Numbered as in `ids`, and without any other item."""
        if ids == self.ids:
            return self
        before = {item: number for number, item in enumerate(self.ids)}
        return self._renumbered(np.array([before.get(item, -1) for item in ids], np.intp), ids)

    def take(self, places: NDArray[np.intp]) -> Totals:
        return self._renumbered(places, [self.ids[place] for place in places.tolist()])

    def _renumbered(self, places: NDArray[np.intp], ids: list[str]) -> Totals:
        """A place of −1 gives an item of which nothing is known."""
        numbers = inverse(places, len(self.ids))
        pairs = replace(self.pairs, items=numbers[self.pairs.items])
        follows = replace(self.follows, items=numbers[self.follows.items])
        return replace(
            self,
            ids=ids,
            counts=self.counts.take(places),
            trend=self.trend.take(places),
            pairs=pairs.take(np.flatnonzero(pairs.items >= 0)) if (pairs.items < 0).any() else pairs,
            follows=follows.take(np.flatnonzero(follows.items >= 0)),
        )

    def encode(self) -> bytes:
        """As a NumPy archive of plain arrays."""
        arrays: dict[str, Any] = {
            "text": np.frombuffer(
                json.dumps(
                    [self.ids, self.epochs, self.trend.turnover, self.trend.is_news, self.seconds, self.absences]
                ).encode(),
                np.uint8,
            ),
            "audience": _columns(self.audience),
            "stars": _columns(self.stars),
            "counts": _columns(self.counts),
            "trend": _columns(self.trend.rates),
            "follow_items": self.follows.items,
            "follow_cells": np.stack([self.follows.surprise, self.follows.precision]),
            "pair_items": self.pairs.items,
            "pair_weights": self.pairs.weights,
            "pair_rates": _columns(self.pairs.rates),
            "pair_cells": self.pairs.cells,
        }
        np.savez(out := io.BytesIO(), **arrays)
        return out.getvalue()

    @classmethod
    def decode(cls, data: bytes) -> Totals:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            pairs = PairTotals(
                arrays["pair_items"], arrays["pair_weights"], Rates(*arrays["pair_rates"]), arrays["pair_cells"]
            )
            follows = FollowEvidence(arrays["follow_items"], *arrays["follow_cells"])
            ids, epochs, turnover, is_news, seconds, absences = json.loads(arrays["text"].tobytes())
            audience, stars, counts, trend = (Rates(*arrays[name]) for name in ("audience", "stars", "counts", "trend"))
            return cls(
                ids, audience, stars, counts, Trend(trend, turnover, is_news), pairs, follows, epochs, seconds, absences
            )


def _columns(rates: Rates) -> NDArray[np.float64]:
    return np.stack([rates.sums, rates.exposure, rates.variance])
