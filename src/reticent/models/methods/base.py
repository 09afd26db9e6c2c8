"""What a method leaves in the model file: arrays from which a history alone gives scores or ratings.

A method numbers the items that it knows by its own columns. The histories that it is given are numbered likewise.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.parts import Part, inverse, span

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Floats = NDArray[np.float32]
type Places = NDArray[np.int32]

MAX_MAGNITUDE = 1e9
MAX_RANK = 256

_CELLS_PER_STEP = 1 << 22
_DISLIKE = 0.3  # as a share of the way from the lowest rating to the highest
_LIFT = 4.0  # a rating better by a quarter of the scale makes an item e times as likely to be liked


@dataclass(frozen=True, repr=False, eq=False)
class Method(Part):
    TYPES: ClassVar[dict[str, str]] = {"items": "<i4"}
    NAME: ClassVar[str]
    """In the file."""
    FIELD: ClassVar = "method"
    """Of `Contents`."""
    SCALES_POPULARITY: ClassVar = False
    """Whether its scores are on popularity's scale. If not, the items that it does not know score next to nothing."""
    items: Places
    """Each column's place among the model's items, or −1 for one that has left the catalogue."""

    def fits(self, items: int) -> bool:
        numbers = (table for table in map(self.__getattribute__, self.TYPES) if table.dtype.kind == "f")
        if self.items.ndim != 1 or not all((np.abs(table) <= MAX_MAGNITUDE).all() for table in numbers):
            return False
        listed = self.items[self.items != -1]
        return are_below(listed, items) and len(np.unique(listed)) == len(listed) and self.is_well_formed()

    def is_well_formed(self) -> bool:
        """Compiled loops check no index, so this must."""
        raise NotImplementedError

    def take(self, places: NDArray[np.intp]) -> Self:
        size = span(places, self.items)
        return replace(self, items=inverse(places, size)[self.items].astype(np.int32))

    def columns(self, items: int) -> Places:
        """The column of each of the model's items, or −1. One more entry, at the end, maps −1 to itself."""
        return inverse(self.items.astype(np.intp), items).astype(np.int32)

    @property
    def people(self) -> int:
        """How many of `Contents.people` it refers to."""
        return 0

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        """A row for each history, whose strengths are as in `Query`. `people` has each one's number, or −1."""
        raise NotImplementedError

    def affinity(self, own: Places, chosen: Places) -> Floats:
        """For each history, how much each of its items speaks for each chosen one, with the history's items last."""
        return np.asarray(self.vectors[chosen] @ self.vectors[own].transpose(0, 2, 1))

    @property
    def vectors(self) -> Floats:
        """A row for each column, such that items that go together have a large product."""
        raise NotImplementedError


@dataclass(frozen=True, repr=False, eq=False)
class Predictor(Method):
    """A subclass gives `predict` or `predict_all`. The last column of the latter is for any unknown item."""

    TYPES: ClassVar = Method.TYPES | {"ends": "<f4"}
    FIELD: ClassVar = "predictor"
    SCALES_POPULARITY: ClassVar = True
    READS_UNKNOWN: ClassVar = False
    """Whether `predict` learns the reader's offset from ratings of unknown items too. If not, it is given none."""
    ends: Floats
    """The lowest and highest rating. Empty if it was learned from a log without any, and only ranks."""

    def fits(self, items: int) -> bool:
        return self.ends.shape in ((0,), (2,)) and bool((np.diff(self.ends) >= 0).all()) and super().fits(items)

    def columns_by_id(self, ids: Iterable[str]) -> Places | None:
        """For items that have no column by their place, if any can have one all the same. The others get −1."""
        return None

    def predict(self, ratings: Histories, asked: Histories, people: Places) -> Floats:
        """One for each entry of `asked`, not yet held to the scale. An unknown item has the column after the last."""
        step, parts = _CELLS_PER_STEP // (len(self.items) + 1) + 1, [np.zeros(0, np.float32)]
        for first in range(0, len(ratings), step):
            some = asked.between(first, first + step)
            parts.append(self.predict_all(ratings.between(first, first + step))[some.owners, some.items])
        return np.concatenate(parts, dtype=np.float32)

    def predict_all(self, ratings: Histories) -> Floats:
        raise NotImplementedError

    def as_ratings(self, seen: Histories) -> Histories:
        """The inverse of `data.ratings.graded`."""
        low, high = self.ends if len(self.ends) else (0, 1)
        heights = np.where(seen.strengths > 0, (1 + seen.strengths) / 2, _DISLIKE)
        return replace(seen, strengths=(low + (high - low) * heights).astype(np.float32))

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        """Popularity, times a lift for what the history adds to an item's rating.

        By the predicted rating alone, a list would be of obscure items that a few readers loved.
        """
        with_nobody = replace(seen, starts=np.append(seen.starts, seen.starts[-1]))
        table = self.predict_all(self.as_ratings(with_nobody))[:, :-1]
        gains = table[:-1] - table[-1]
        gains -= (gains * popularity).sum(axis=1, keepdims=True) / (popularity.sum() or 1)
        width = (float(np.ptp(self.ends)) if len(self.ends) else 0) or 1
        most = 9 / _LIFT * width  # clipped before it is divided, which a narrow scale would make overflow
        return np.asarray(popularity * np.exp(np.clip(gains, -most, most) / width * _LIFT), np.float32)


def matrix(histories: Histories, columns: int, values: NDArray[Any] | None = None) -> csr_array[Any]:
    """A row for each history, with its strengths or else these values."""
    from scipy import sparse

    entries = histories.strengths if values is None else values
    return sparse.csr_array((entries, histories.items, histories.starts), (len(histories), columns))


def transposed(histories: Histories, columns: int) -> Histories:
    """For each item, its readers."""
    flipped = matrix(histories, columns).tocsc()
    return Histories(flipped.indptr.astype(np.int64), flipped.indices.astype(np.int32), flipped.data)


def means_of(histories: Histories, otherwise: float = 0, pseudo_count: float = 0) -> Floats:
    """Of each history's strengths, as if it also had `pseudo_count` entries of `otherwise`."""
    sums = histories.reduce(np.add, histories.strengths.astype(np.float64) - otherwise)
    return np.asarray(otherwise + sums / np.maximum(histories.lengths + pseudo_count, 1), np.float32)


def less(histories: Histories, amounts: NDArray[Any] | float) -> Histories:
    """With an amount taken from each entry's strength."""
    return replace(histories, strengths=(histories.strengths - amounts).astype(np.float32))


def centred(histories: Histories) -> Histories:
    return less(histories, histories.spread(means_of(histories)))


def are_below(numbers: NDArray[np.integer[Any]], limit: int) -> bool:
    return bool(((numbers >= 0) & (numbers < limit)).all())


def are_rows(starts: NDArray[np.int32], entries: Places, limit: int, *alongside: NDArray[Any]) -> bool:
    """Whether arrays from a file make `Histories` of numbers below the limit."""
    if starts.ndim != 1 or entries.ndim != 1 or not len(starts) or any(a.shape != entries.shape for a in alongside):
        return False
    is_divided = starts[0] == 0 and starts[-1] == len(entries) and (np.diff(starts.astype(np.int64)) >= 0).all()
    return bool(is_divided) and are_below(entries, limit)


def stored_rows(starts: NDArray[np.int32], entries: Places, values: Floats | None = None) -> Histories:
    """Writable copies, since Numba would compile everything again for a file's read-only arrays."""
    strengths = np.ones(len(entries), np.float32) if values is None else values.copy()
    return Histories(starts.astype(np.int64), entries.copy(), strengths)
