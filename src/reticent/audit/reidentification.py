"""Find a reader in a log from a few things known about them.

Scoreboard-RH (Narayanan and Shmatikov, "Robust De-anonymization of Large Sparse Datasets", 2008) gives each record

    Σ over the known items that it has of [exp(−|Δrating| / 1.5) + exp(−|Δdays| / 30)] / ln(readers of the item),

and accepts the best if it leads the second by 1.5 deviations of all scores. An item is taken to have at least two
readers, and where neither its rating nor its date is known, the bracket is 1.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.audit.figures import exactly, share_of
from reticent.audit.findings import CannotRunError, Check, Outcome
from reticent.audit.records import Records

KNOWN = 8

_SIZES = (2, 4, KNOWN)
_VICTIMS = 1000
_DAY, _DAYS_OFF = 86_400_000, 14
_RATING_SCALE, _DAY_SCALE, _LEAD = 1.5, 30, 1.5
_NOBODY = -1

REIDENTIFICATION = Check(
    "Re-identification",
    "rate",
    f"The share of readers whose whole record is found by someone who knows {KNOWN} of their items, with any ratings, "
    f"and any dates to within {_DAYS_OFF} days (Narayanan and Shmatikov).",
    "Picking a record at random.",
    "Treat this log as personal data, with or without its ids, and hand it to nobody. Dropping dates or ratings helps "
    "little. Publish a model from `reticent build` in its place, and delete the log.",
)
UNIQUE_HISTORIES = Check(
    "Uniqueness",
    "rate",
    f"The share of readers who alone have {KNOWN} items picked at random from their history, or all of a shorter one.",
    "A log in which every history has a twin.",
    "Replacing the ids does not make this log anonymous. If sets of items must be released, use "
    "`reticent anonymize --method disassociation`.",
)


class _Clue(NamedTuple):
    """One known item: who has it, and what it adds to their scores."""

    readers: NDArray[np.int32]
    dated: NDArray[np.float64]
    undated: NDArray[np.float64]

    def __repr__(self) -> str:
        return f"Clue({len(self.readers):,} readers)"


def reidentification(records: Records, seed: int) -> Outcome:
    scores = np.zeros(len(records))
    victims, accepted, undated, absent = [], [], [], []
    for victim, clues in _clues(records, seed):
        victims.append(victim)
        dated = [(clue.readers, clue.dated) for clue in clues]
        accepted.append([_match(dated[:size], scores) for size in _SIZES])
        undated.append(_match([(clue.readers, clue.undated) for clue in clues], scores))
        absent.append(_match([(who[who != victim], adds[who != victim]) for who, adds in dated], scores))
    found = np.array(accepted).T
    details = {f"with {size} known": share_of(row == victims) for size, row in zip(_SIZES, found, strict=True)}
    figure = details.pop(f"with {KNOWN} known")
    if records.log.times is not None:
        details["without dates"] = share_of(np.array(undated) == victims)
    details["wrong record accepted"] = share_of((found[-1] != victims) & (found[-1] != _NOBODY))
    details["a record accepted with the victim removed"] = share_of(np.array(absent) != _NOBODY)
    method = f"{len(victims):,} readers were each sought among all {len(records):,}."
    return Outcome(figure, exactly(1 / len(records)), details, method)


def unique_histories(records: Records, seed: int) -> Outcome:
    alone = []
    for _, clues in _clues(records, seed):
        fitting, left = clues[0].readers, []
        for clue in clues:
            fitting = fitting[np.isin(fitting, clue.readers, kind="table")]
            left.append(len(fitting))
        alone.append([left[:size][-1] == 1 for size in _SIZES])
    *fewer, figure = (share_of(column) for column in np.array(alone).T)
    details = {f"with {size} known": each for size, each in zip(_SIZES, fewer, strict=False)}
    return Outcome(figure, exactly(0), details, f"{len(alone):,} readers were each compared with all {len(records):,}.")


def _clues(records: Records, seed: int) -> Iterator[tuple[int, list[_Clue]]]:
    if len(records) < 2:
        raise CannotRunError("The log has only one reader.")
    log, rng = records.log, np.random.default_rng(seed)
    by_item = records.matrix(np.arange(len(log.items))).tocsc()
    ratings = None if log.ratings is None else log.ratings[by_item.data]
    days = None if log.times is None else np.where(log.times == 0, np.nan, log.times / _DAY)[by_item.data]

    def clue(row: int) -> _Clue:
        column = slice(*by_item.indptr[log.items[row] :][:2])
        readers = by_item.indices[column]
        own, weight = np.searchsorted(readers, log.users[row]), 1 / np.log(max(len(readers), 2))
        rating = None if ratings is None else _closeness(ratings[column], own, 0, _RATING_SCALE)
        date = None if days is None else _closeness(days[column], own, rng.uniform(-1, 1) * _DAYS_OFF, _DAY_SCALE)
        undated = np.ones(len(readers)) if rating is None else rating
        dated = undated if date is None else date if rating is None else rating + date
        return _Clue(readers, weight * dated, weight * undated)

    for victim in rng.permutation(len(records))[:_VICTIMS]:
        first, last = records.starts[victim : victim + 2]
        yield victim, [clue(first + row) for row in rng.permutation(last - first)[:KNOWN]]


def _closeness(values: NDArray[Any], own: np.intp, error: float, scale: float) -> NDArray[np.float64] | None:
    if np.isnan(values[own]):
        return None
    return np.asarray(np.fmax(np.exp(-np.abs(values - (values[own] + error)) / scale), 0), np.float64)


def _match(clues: list[tuple[NDArray[np.int32], NDArray[np.float64]]], scores: NDArray[np.float64]) -> int:
    """The reader accepted. `scores` is all zeros before and after, so that the work does not grow with the log."""
    touched, added = (np.concatenate(parts) for parts in zip(*clues, strict=True))
    if not len(touched):
        return _NOBODY
    np.add.at(scores, touched, added)
    totals = scores[touched]
    scores[touched] = 0
    deviation = np.sqrt(max(added @ totals / len(scores) - (added.sum() / len(scores)) ** 2, 0))
    best = touched[totals.argmax()]
    lead = totals.max() - totals.max(where=touched != best, initial=0)
    return int(best) if lead > 0 and lead >= _LEAD * deviation else _NOBODY
