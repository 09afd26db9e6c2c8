"""The default ranking: what other readers did, blended with what the items are about.

Each side shares out a total of about 1 among the items. Their weights are each reader's own, as in P-Tango (Claypool
and others, "Combining Content-Based and Collaborative Filters in an Online Newspaper", 1999): every liked item is left
out in turn, and the side that would have ranked it higher counts for more.
"""

import numpy as np
from numpy.typing import NDArray

from reticent.models.features import Features
from reticent.models.neighbours import NOTHING, PRIOR_READS, Neighbours, Query, flat, strongest_pulls, weighted_rows
from reticent.models.ranking import PERSONAL_LIFT, Scores

_DISLIKES = 0.1  # against the likes' 1
_UNREAD_APPEAL = 1.5  # as a multiple of the average item's popularity
_LEAST_UNLEARNED = 0.2
_STALEST = 0.01  # an old item that is a close match can still be listed
_PRIOR_LIKES = 5  # with this many, content gets half of the weight that it has earned
_SURELY_POPULAR = 10
_YARDSTICK_ITEMS = 64
_NEAR_TIE = 1e-4  # of the greatest score


def content_weight(content_error: NDArray[np.float32], collaborative_error: NDArray[np.float32]) -> NDArray[np.float32]:
    """P-Tango's w."""
    return collaborative_error / (content_error + collaborative_error)


def taste(strengths: NDArray[np.float32]) -> NDArray[np.float32]:
    """Rocchio's weights for a profile: the mean of what was liked, less a little of the mean of what was not."""
    unliked = ((strengths == 0) & strengths.any(axis=-1, keepdims=True)).astype(np.float32)
    return _shares(strengths) - _DISLIKES * _shares(unliked)


class Hybrid:
    def __init__(self, neighbours: Neighbours, features: Features, freshness: NDArray[np.float32]) -> None:
        self._neighbours, self._features, self._own_match = neighbours, features, features.own_match()
        self._unit = np.float32(1 / max(float(neighbours.popularity.sum()), 1))
        self._popularity = neighbours.popularity * self._unit
        self._appeal = np.sqrt(self._popularity * freshness.sum() + _UNREAD_APPEAL * np.maximum(freshness, _STALEST))
        # Where most of what is read has links, content has less to add.
        self._unlearned = max(1 - self._popularity[: neighbours.learned].sum(), np.float32(_LEAST_UNLEARNED))
        # Below the learned items and the first few, popularity is much noise, and gives way to content.
        if sure := np.sort(self._popularity)[-max(neighbours.learned, _SURELY_POPULAR) :][0]:
            self._popularity *= np.minimum(self._popularity, sure) / sure
        self._own_link = np.zeros_like(freshness)
        self._own_link[: neighbours.learned] = neighbours.matrix.diagonal()[: neighbours.learned] * self._unit
        # That an old story is no longer read is no error of the other readers'.
        self._trial_weights = (
            np.zeros_like(freshness) if neighbours.needs_latest and freshness.min() == 1 else freshness
        )
        self._yardstick = np.linspace(0, len(freshness) - 1, _YARDSTICK_ITEMS).round().astype(np.intp)
        self._evenly = np.full(_YARDSTICK_ITEMS, 1 / _YARDSTICK_ITEMS, np.float32)

    def cost(self, length: int) -> int:
        return max(len(self._popularity), self._features.dimensions, length * _YARDSTICK_ITEMS)

    def __call__(self, query: Query, popularity_weight: float) -> Scores:
        items, terms, head = query.items, self._neighbours.terms(query), self._neighbours.head
        linked, seen = weighted_rows(self._neighbours.matrix, terms), flat(items, len(self._popularity))
        reads = linked[:, -1:] + PRIOR_READS
        together = np.tile(self._popularity * np.float32(popularity_weight), (len(items), 1))
        together[:, :head] += linked[:, :-1] * (self._unit / reads)

        weights = taste(query.strengths)
        likeness = self._features.match(self._features.profiles(items, weights) * self._features.emphasis)
        left_out = likeness.take(seen) - weights * self._own_match[items]
        left_out /= np.maximum(1 - weights, 1e-3)
        is_liked = query.strengths > 0
        trials = self._trial_weights[items] * (is_liked & (is_liked.sum(axis=1, keepdims=True) > 1))
        by_others = together.take(seen) - query.strengths * self._own_link[items] / reads
        weight = content_weight(self._error(likeness, left_out, trials), self._error(together, by_others, trials))
        likes = is_liked.sum(axis=1, keepdims=True, dtype=np.float32)
        weight *= (self._unlearned if popularity_weight == 1 else 1) * likes / (likes + _PRIOR_LIKES)

        likeness.put(seen, 0)
        np.maximum(likeness, 0, out=likeness)
        alike = likeness * likeness
        alike *= likeness  # a close match is worth many loose ones
        if popularity_weight == 1:
            alike *= self._appeal
        alike *= weight / (alike.sum(axis=1, keepdims=True) + np.float32(1e-30))
        together *= 1 - weight
        together += alike

        def causes(chosen: NDArray[np.intp]) -> NDArray[np.intp]:
            total, by_content = (part.take(flat(chosen, part.shape[1])) for part in (together, alike))
            by_popularity = self._popularity[chosen] * (1 - weight) * popularity_weight
            found = np.where(
                2 * by_content >= total - by_popularity,
                items.take(flat(self._features.sources(chosen, items, query.strengths), items.shape[1])),
                strongest_pulls(self._neighbours.matrix, terms, chosen),
            )
            return np.where(total > by_popularity * PERSONAL_LIFT, found, NOTHING)

        return Scores(together, causes)

    def _error(
        self, scores: NDArray[np.float32], left_out: NDArray[np.float32], trials: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """The mean share of all items that would have come before a liked one, as if two more trials had given ½.

        It is cubed, since only the very top of a list is ever seen.
        """
        # A near tie counts about half, so that rounding cannot tip it.
        steepness = 1 / np.maximum(_NEAR_TIE * scores.max(axis=1, keepdims=True), 1e-20)
        ahead = (scores.take(self._yardstick, axis=1) * steepness)[:, None] - (left_out * steepness)[..., None]
        shares = ahead.clip(-0.5, 0.5, out=ahead) @ self._evenly + 0.5
        return np.asarray((((shares * trials).sum(-1, keepdims=True) + 1) / (trials.sum(-1, keepdims=True) + 2)) ** 3)


def _shares(amounts: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(amounts / np.maximum(amounts.sum(axis=-1, keepdims=True), 1e-30))
