"""Divide a log into what a model may learn from, what test readers show it, and what they go on to like."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.ratings import on_scale, rated
from reticent.data.sequences import last_reads
from reticent.errors import DataError
from reticent.evaluation.results import Protocol
from reticent.models.neighbours import LATEST_WEIGHTS, NOTHING

_HELD_OUT = 0.2
_MAX_TEST_READERS = 3000
_MIN_TEST_READERS = 2  # for there to be an interval at all


class Part(NamedTuple):
    """One of some equal parts."""

    number: int
    of: int

    def among(self, size: int, rng: np.random.Generator) -> NDArray[np.bool_]:
        return np.asarray(rng.permutation(size) % self.of == self.number)


_A_FIFTH = Part(0, 5)


@dataclass(frozen=True, repr=False)
class Split:
    training: Interactions
    shown: Histories
    wanted: Histories
    """For the same readers as `shown`, and never empty."""
    latest: NDArray[np.intp] | None
    """Each one's last reads among those shown, where the log has times."""
    readers: NDArray[np.intp]
    """Their numbers in the log."""
    known: Histories | None = None
    """If the log has ratings: for every one of its readers, those that they show, and those that must be predicted."""
    hidden: Histories | None = None


def splits_of(
    log: Interactions, scale: RatingScale | None, places: NDArray[np.int32], protocol: Protocol
) -> Iterator[Split]:
    """One for each fold."""
    for fold in range(protocol.folds or 1):
        rng, part = np.random.default_rng(protocol.seed), Part(fold, protocol.folds) if protocol.folds else _A_FIFTH
        if protocol.split == "time":
            yield by_time(log, scale, places, rng)
        else:
            yield (by_rows if protocol.split == "rows" else by_readers)(log, scale, places, rng, part)


def by_readers(
    log: Interactions,
    scale: RatingScale | None,
    places: NDArray[np.int32],
    rng: np.random.Generator,
    part: Part = _A_FIFTH,
) -> Split:
    """Hold out whole readers, as a device is whose history was never shared, and hide a fifth of their likes."""
    everyone = collect(log, scale).renumber(places)
    eligible, condition = np.flatnonzero(everyone.liked().lengths >= 2), "like two or more items"
    if part is _A_FIFTH:
        left_out = tested = _sample(eligible, int(len(eligible) * _HELD_OUT), rng, condition)
    else:
        left_out = eligible[part.among(len(eligible), rng)]
        tested = _sample(left_out, len(left_out), rng, condition + " in a fold")
    histories = everyone.readers(tested)

    hidden = np.zeros(len(histories.items), np.bool_)
    for start, length in zip(histories.starts, histories.lengths, strict=False):
        likes = start + np.flatnonzero(histories.strengths[start : start + length])
        hidden[rng.choice(likes, max(1, round(len(likes) * _HELD_OUT)), replace=False)] = True
    split = Split(
        rows_where(log, ~np.isin(log.users, left_out)), histories.where(~hidden), histories.where(hidden), None, tested
    )
    theirs = rows_where(log, np.isin(log.users, tested))
    if log.times is not None:
        keys = np.searchsorted(tested, theirs.users).astype(np.int64) << 32 | places[theirs.items]
        split = replace(
            split, latest=_latest(rows_where(theirs, ~np.isin(keys, split.wanted.keys())), scale, places)[tested]
        )
    if log.ratings is None:
        return split
    ratings = rated(on_scale(theirs, scale)).renumber(places)
    is_hidden = rng.random(len(ratings.items)) < _HELD_OUT
    return replace(split, known=ratings.where(~is_hidden), hidden=ratings.where(is_hidden))


def by_rows(
    log: Interactions,
    scale: RatingScale | None,
    places: NDArray[np.int32],
    rng: np.random.Generator,
    part: Part = _A_FIFTH,
) -> Split:
    """Hold out pairs of a reader and an item at random, with all of their rows, as most papers on ratings do."""
    pairs, of_rows = np.unique(log.users.astype(np.int64) << 32 | log.items, return_inverse=True)
    return _divided(log, ~part.among(len(pairs), rng)[of_rows], scale, places, rng, "like something in both parts")


def by_time(log: Interactions, scale: RatingScale | None, places: NDArray[np.int32], rng: np.random.Generator) -> Split:
    """Learn from the first four fifths of the rows in time, and ask what returning readers like afterwards."""
    assert log.times is not None
    is_earlier = log.times < np.quantile(log.times, 1 - _HELD_OUT, method="higher")
    if not is_earlier.any():
        raise DataError("Nearly all rows have the same time, so the log cannot be split by time.")
    return _divided(log, is_earlier, scale, places, rng, "like something both before and after the dividing time")


def _divided(
    log: Interactions,
    is_training: NDArray[np.bool_],
    scale: RatingScale | None,
    places: NDArray[np.int32],
    rng: np.random.Generator,
    condition: str,
) -> Split:
    training, rest = rows_where(log, is_training), rows_where(log, ~is_training)
    before = collect(training, scale).renumber(places)
    after = collect(rest, scale).renumber(places).liked()
    after = after.where(~np.isin(after.keys(), before.keys(), assume_unique=True))

    eligible = np.flatnonzero((before.liked().lengths > 0) & (after.lengths > 0))
    tested = _sample(eligible, len(eligible), rng, condition)
    latest = None if log.times is None else _latest(training, scale, places)[tested]
    split = Split(training, before.readers(tested), after.readers(tested), latest, tested)
    if log.ratings is None:
        return split
    known, hidden = (rated(on_scale(rows, scale)).renumber(places) for rows in (training, rest))
    return replace(split, known=known, hidden=hidden.where(~np.isin(hidden.keys(), known.keys(), assume_unique=True)))


def _latest(log: Interactions, scale: RatingScale | None, places: NDArray[np.int32]) -> NDArray[np.intp]:
    return np.append(places, NOTHING)[last_reads(log, collect(log, scale).liked(), len(LATEST_WEIGHTS))]


def _sample(eligible: NDArray[np.intp], size: int, rng: np.random.Generator, condition: str) -> NDArray[np.intp]:
    if size < _MIN_TEST_READERS:
        raise DataError(f"Too few readers to test on: only {len(eligible)} {condition}.")
    return np.sort(rng.choice(eligible, min(size, _MAX_TEST_READERS), replace=False))


def rows_where(log: Interactions, keep: NDArray[np.bool_]) -> Interactions:
    columns = {name: getattr(log, name) for name in ("users", "items", "ratings", "times", "weights")}
    return replace(log, **{name: column[keep] for name, column in columns.items() if column is not None})
