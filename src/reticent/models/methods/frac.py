"""FRAC+ as published (Castagnos and Boyer, 2006): readers are split in two by correlation, again and again, and each
leaf's mean is a typical profile. The sizes, and the drawing of a leaf's mean towards everyone's, are ours."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.methods.base import Floats, centred, matrix
from reticent.models.methods.baseline import baseline
from reticent.models.methods.lesson import Lesson
from reticent.models.methods.profiles import Profiles, correlations
from reticent.models.sums import Learned

_LARGEST_LEAF, _MOST_LEAVES, _SMALLEST_LEAF = 200, 64, 20
_ROUNDS = 20
_FULL_OVERLAP = 50
_SEED_CANDIDATES = 200
_MOST_ITEMS = 20_000
_LEAF_PRIOR, _ROOT_PRIOR = 35, 5


def typical_profiles(lesson: Lesson) -> Learned:
    ends, (items, ratings) = lesson.ends, lesson.head(lesson.rated, _MOST_ITEMS)
    ratings = ratings.occupied()
    usual = baseline(ratings, len(items))
    largest = max(_LARGEST_LEAF, 2 * len(ratings) // _MOST_LEAVES)
    residuals = usual.residuals(ratings)
    sums, raters = _sums(residuals, len(items))
    everyone = sums / (raters + _ROOT_PRIOR)
    profiles = [everyone]
    for leaf in _leaves(centred(ratings), np.arange(len(ratings)), len(items), largest):
        sums, raters = _sums(residuals.readers(leaf), len(items))
        profiles.append((sums + _LEAF_PRIOR * everyone) / (raters + _LEAF_PRIOR))
    return lesson.exposing(Profiles.of(items, ends, 1, usual.mean + usual.offsets + np.array(profiles), usual.mean))


def _leaves(ratings: Histories, members: NDArray[np.intp], items: int, largest: int) -> Iterator[NDArray[np.intp]]:
    waiting = [members]
    while waiting:
        node = waiting.pop()
        side = _two_means(ratings.readers(node), items) if len(node) > largest else None
        if side is None or min(side.sum(), (~side).sum()) < _SMALLEST_LEAF:
            yield node
        else:
            waiting += [node[side], node[~side]]


def _two_means(ratings: Histories, items: int) -> NDArray[np.bool_]:
    """From the least correlated pair among those who rated most."""
    candidates = ratings.readers(np.argsort(-ratings.lengths, kind="stable")[:_SEED_CANDIDATES])
    centres, known = (
        matrix(candidates, items, values).toarray() for values in (None, np.ones(len(candidates.items), np.bool_))
    )
    pair = list(np.unravel_index(_similarity(candidates, centres, known).argmin(), (len(candidates),) * 2))
    centres, known, side = centres[pair], known[pair], np.zeros(len(ratings), np.bool_)
    for _ in range(_ROUNDS):
        before, side = side, _similarity(ratings, centres, known).argmax(axis=1) == 1
        if (before == side).all():
            break
        sums, raters = np.stack([_sums(ratings.readers(np.flatnonzero(half)), items) for half in (~side, side)], 1)
        centres, known = (sums / np.maximum(raters, 1)).astype(np.float32), raters > 0
    return side


def _similarity(ratings: Histories, centres: Floats, known: NDArray[np.bool_]) -> Floats:
    alike, overlap = correlations(ratings, centres, known)
    return np.asarray(alike * np.minimum(overlap / _FULL_OVERLAP, 1))


def _sums(ratings: Histories, items: int) -> NDArray[np.float64]:
    """For each item, the sum of its ratings and their number."""
    return np.array([np.bincount(ratings.items, weights, items) for weights in (ratings.strengths, None)], np.float64)
