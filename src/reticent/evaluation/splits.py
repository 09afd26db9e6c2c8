"""Divide a log into what a model may learn from, what test readers show it, and what they go on to like."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale, collect
from reticent.data.sequences import last_reads
from reticent.errors import DataError
from reticent.models.neighbours import LATEST_WEIGHTS, NOTHING

_HELD_OUT = 0.2
_MAX_TEST_READERS = 3000
_MIN_TEST_READERS = 2  # for there to be an interval at all


@dataclass(frozen=True, repr=False)
class Split:
    training: Interactions
    shown: Histories
    wanted: Histories
    """For the same readers as `shown`, and never empty."""
    latest: NDArray[np.intp] | None = None
    """Each one's last reads among those shown, where the log has times."""


def by_readers(
    log: Interactions, scale: RatingScale | None, places: NDArray[np.int32], rng: np.random.Generator
) -> Split:
    """Hold out whole readers, as a device is whose history was never shared, and hide a fifth of their likes."""
    everyone = collect(log, scale).renumber(places)
    eligible = np.flatnonzero(everyone.liked().lengths >= 2)
    tested = _sample(eligible, int(len(eligible) * _HELD_OUT), rng, "like two or more items")
    histories = everyone.readers(tested)

    hidden = np.zeros(len(histories.items), np.bool_)
    for start, length in zip(histories.starts, histories.lengths, strict=False):
        likes = start + np.flatnonzero(histories.strengths[start : start + length])
        hidden[rng.choice(likes, max(1, round(len(likes) * _HELD_OUT)), replace=False)] = True
    training, wanted = _rows(log, ~np.isin(log.users, tested)), histories.where(hidden)
    if log.times is None:
        return Split(training, histories.where(~hidden), wanted)
    theirs = _rows(log, np.isin(log.users, tested))
    keys = np.searchsorted(tested, theirs.users).astype(np.int64) << 32 | places[theirs.items]
    shown = _rows(theirs, ~np.isin(keys, wanted.keys()))
    return Split(training, histories.where(~hidden), wanted, _latest(shown, scale, places)[tested])


def by_time(log: Interactions, scale: RatingScale | None, places: NDArray[np.int32], rng: np.random.Generator) -> Split:
    """Learn from the first four fifths of the rows in time, and ask what returning readers like afterwards."""
    assert log.times is not None
    is_earlier = log.times < np.quantile(log.times, 1 - _HELD_OUT, method="higher")
    if not is_earlier.any():
        raise DataError("Nearly all rows have the same time, so the log cannot be split by time.")
    training = _rows(log, is_earlier)
    before = collect(training, scale).renumber(places)
    after = collect(_rows(log, ~is_earlier), scale).renumber(places).liked()
    after = after.where(~np.isin(after.keys(), before.keys(), assume_unique=True))

    eligible = np.flatnonzero((before.liked().lengths > 0) & (after.lengths > 0))
    tested = _sample(eligible, len(eligible), rng, "like something both before and after the dividing time")
    return Split(training, before.readers(tested), after.readers(tested), _latest(training, scale, places)[tested])


def _latest(log: Interactions, scale: RatingScale | None, places: NDArray[np.int32]) -> NDArray[np.intp]:
    return np.append(places, NOTHING)[last_reads(log, collect(log, scale).liked(), len(LATEST_WEIGHTS))]


def _sample(eligible: NDArray[np.intp], size: int, rng: np.random.Generator, condition: str) -> NDArray[np.intp]:
    if size < _MIN_TEST_READERS:
        raise DataError(f"Too few readers to test on: only {len(eligible)} {condition}.")
    return np.sort(rng.choice(eligible, min(size, _MAX_TEST_READERS), replace=False))


def _rows(log: Interactions, keep: NDArray[np.bool_]) -> Interactions:
    columns = {name: getattr(log, name) for name in ("users", "items", "ratings", "times", "weights")}
    return replace(log, **{name: column[keep] for name, column in columns.items() if column is not None})
