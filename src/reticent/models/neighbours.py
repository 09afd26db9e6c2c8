"""A model's links and follows as one matrix, with a row for each thing in a history that moves other items' scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.models.follows import LIFT_STEP, Follows
from reticent.models.links import Links

PRIOR_READS = 2.5
"""Popularity weighs as much as this many reads, so that a short history moves the list less than a long one."""

LATEST_WEIGHTS = np.array([1, 0.35, 0.12], np.float32)
"""Of the follows of the last read, the one before, and the one before that."""

SHORT_TERM = 100
"""How many of the latest items DailyLearner takes for the short term."""

NOTHING = -1
"""In place of an item's number."""

_FOLLOWED_BEYOND_LINKS = 1000  # an item further down than this is too little read for a lift to matter


class Query(NamedTuple):
    """One history, or many of one length as the rows of each array."""

    items: NDArray[np.intp]
    strengths: NDArray[np.float32]
    """At most 1. An item with 0 was seen and not liked."""
    latest: NDArray[np.intp] | None = None
    """The last reads of this sitting, newest first, filled up with `NOTHING` to the length of `LATEST_WEIGHTS`.
    For a model that `has_short_term`, the last `SHORT_TERM` items of any sitting, liked or not."""
    people: NDArray[np.int32] | None = None
    """For a model that knows people, each reader's place among them, or `NOTHING`."""


class Terms(NamedTuple):
    """The rows to add up for a query, with the weight of each and the item that it stands for."""

    rows: NDArray[np.intp]
    weights: NDArray[np.float32]
    items: NDArray[np.intp]


class Neighbours:
    """The matrix has a column for each of the first `head` items, and a last one that adds up the strengths of the
    learned items. Its last row is zero, and stands for any row past it."""

    def __init__(self, popularity: NDArray[np.float32], links: Links, follows: Follows | None) -> None:
        self.popularity, self.learned = popularity, len(links)
        followed = np.zeros(0, np.intp) if follows is None else follows.items.astype(np.intp)
        near = np.flatnonzero(followed < len(links) + _FOLLOWED_BEYOND_LINKS)
        self.head = max(len(links), int(followed[near].max(initial=-1)) + 1)
        self.matrix = np.pad(links.dense(), ((0, len(followed) + 1), (0, self.head - len(links) + 1)))
        self.matrix[: len(links), -1] = 1
        self._follow_rows = None
        if follows is not None and len(near):
            targets = followed[near]
            self.matrix[len(links) : -1, targets] = follows.lifts[:, near] * (LIFT_STEP * popularity[targets])
            self._follow_rows = np.full(len(popularity) + 1, len(self.matrix) - 1)
            self._follow_rows[followed] = len(links) + np.arange(len(followed))

    @property
    def needs_latest(self) -> bool:
        return self._follow_rows is not None

    def terms(self, query: Query) -> Terms:
        items, strengths, latest, _ = query
        if self._follow_rows is None:
            return Terms(items, strengths, items)
        is_learned = items < self.learned
        rows = np.where(is_learned, items, len(self.matrix) - 1)
        if latest is None:
            return Terms(rows, strengths, items)
        # The sum is divided by the reads, and a follow must not be.
        reads = (strengths * is_learned).sum(-1, keepdims=True) + PRIOR_READS
        pairs = (rows, self._follow_rows[latest]), (strengths, reads * LATEST_WEIGHTS), (items, latest)
        return Terms(*(np.concatenate(pair, axis=-1) for pair in pairs))


def weighted_rows(matrix: NDArray[np.float32], terms: Terms) -> NDArray[np.float32]:
    rows, weights, _ = terms
    if rows.ndim == 1:  # SciPy takes longer to import than one history may take in all
        return np.asarray(weights.dot(matrix.take(rows, axis=0, mode="clip")))
    if len(rows) == 1:
        return weighted_rows(matrix, Terms(rows[0], weights[0], rows[0]))[None]
    from scipy import sparse

    entries = (weights.ravel(), np.minimum(rows, len(matrix) - 1).ravel(), np.arange(len(rows) + 1) * rows.shape[1])
    return np.asarray(sparse.csr_array(entries, (len(rows), len(matrix))) @ matrix)


def strongest_pulls(matrix: NDArray[np.float32], terms: Terms, columns: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each of some columns, the item whose row adds most to it."""
    length = terms.rows.shape[-1]
    if not length:
        return np.full_like(columns, NOTHING)
    pulls = matrix.take((terms.rows * matrix.shape[1])[..., None, :] + columns[..., None], mode="clip")
    pulls *= terms.weights[..., None, :]
    return terms.items.take(flat(pulls.argmax(-1), length))


def flat(columns: NDArray[np.intp], row_length: int) -> NDArray[np.intp]:
    """Each row's columns, as places in the flattened array."""
    return (
        columns if columns.ndim == 1 or len(columns) == 1 else columns + np.arange(len(columns))[:, None] * row_length
    )
