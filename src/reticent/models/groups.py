"""What the models that group readers have in common: a table of how much each group likes each item.

The file holds no reader's group. Whoever has a history works out its groups from the table, both to add to the sums and
to rank, so the same code does the two.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.models.neighbours import NOTHING, Query, flat
from reticent.models.parts import Part, inverse, span
from reticent.models.ranking import PERSONAL_LIFT, Scores
from reticent.privacy.bounds import multipliers

MAX_GROUPS, MAX_GROUPED_ITEMS = 2000, 2000
KEY_WORDS = 4

_UNIT = 1024  # the steps in which a click is shared out
_ENTRIES_PER_STEP = 20_000


class Memberships(NamedTuple):
    """A row for each reader, or for each click. The groups of a row that have an amount all differ."""

    groups: NDArray[np.intp]
    amounts: NDArray[np.float32]
    """From 0 to 1."""


@dataclass(frozen=True, repr=False, eq=False)
class Groups(Part):
    """Its methods take histories whose items are numbered by their places in `items`."""

    TYPES: ClassVar = {"key": "<u4", "items": "<u4", "weights": "<f4"}
    key: NDArray[np.uint32]
    """The public randomness that the hashes or the starting points were drawn from."""
    items: NDArray[np.uint32]
    weights: NDArray[np.float32]
    """From 0 to 1, with a row for each group and a column for each of `items`."""

    def fits(self, items: int) -> bool:
        if self.key.shape != (KEY_WORDS,) or self.items.ndim != 1 or self.weights.shape[1:] != self.items.shape:
            return False
        is_small = 1 <= len(self.weights) <= MAX_GROUPS and len(self.items) <= MAX_GROUPED_ITEMS
        are_items = (self.items < items).all() and len(np.unique(self.items)) == len(self.items)
        return bool(is_small and are_items and ((self.weights >= 0) & (self.weights <= 1)).all())

    def take(self, places: NDArray[np.intp]) -> Self:
        items = inverse(places, span(places, self.items))[self.items]
        tables = {name: getattr(self, name) for name in self.TYPES}
        columns = {name: table.compress(items >= 0, axis=1) for name, table in tables.items() if table.ndim == 2}
        return replace(self, items=items[items >= 0].astype(np.uint32), **columns)

    @property
    def most_memberships(self) -> int:
        return len(self.weights)

    def of_readers(self, histories: Histories) -> Memberships:
        raise NotImplementedError

    def of_clicks(self, histories: Histories) -> Memberships:
        """The groups that each entry counts for in the sums."""
        groups, amounts = self.of_readers(histories)
        readers = histories.owners
        return Memberships(groups[readers], amounts[readers])

    def offers(self, amounts: NDArray[np.float32], rows: NDArray[np.float32]) -> NDArray[np.float32]:
        """What each of a reader's groups gives each item, from their `Memberships.amounts` and their `weights`."""
        return amounts[..., None] * rows

    def scores(
        self, offers: NDArray[np.float32], amounts: NDArray[np.float32], popularity: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """For all the model's items, and the level above which a score is due to the history.

        As it stands, the groups share out anew the popularity of their items, as far as the reader belongs to any.
        """
        scores = np.tile(popularity, (len(offers), 1))
        usual = popularity[self.items]
        scores[:, self.items] = offers.sum(axis=1) * usual.sum() + (1 - amounts.sum(axis=1, keepdims=True)) * usual
        return scores, popularity * np.float32(PERSONAL_LIFT)


def click_sums(histories: Histories, groups: Groups) -> NDArray[np.int64]:
    """A cell for each group and item. Each reader's clicks are shared out among their groups, and scaled to the bound.

    A reader's items all differ, and so do the groups of a click, so each amount has a cell of its own.
    """
    sums = np.zeros(groups.weights.size, np.int64)
    step = _ENTRIES_PER_STEP * len(histories) // (len(histories.items) + 1) + 1
    for first in range(0, len(histories), step):
        some = histories.between(first, first + step)
        numbers, amounts = groups.of_clicks(some)
        values = np.rint(amounts * _UNIT).astype(np.int64).clip(0, _UNIT)
        values *= some.spread(multipliers(some.reduce(np.add, (values * values).sum(axis=1))))[:, None]
        np.add.at(sums, (numbers * len(groups.items) + some.items[:, None]).ravel(), values.ravel())
    return sums


def summed_rows(histories: Histories, factors: NDArray[Any], table: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each reader, the sum of their items' rows of the table, each times its entry's factor."""
    from scipy import sparse

    return np.asarray(
        sparse.csr_array((factors, histories.items, histories.starts), (len(histories), len(table))) @ table
    )


def in_every_group(amounts: NDArray[np.float32]) -> Memberships:
    return Memberships(np.broadcast_to(np.arange(amounts.shape[1]), amounts.shape), amounts)


class ByGroups:
    """An item's reason is the liked item that is most typical of the group which gave it most."""

    def __init__(self, groups: Groups, popularity: NDArray[np.float32]) -> None:
        self._groups, self._popularity = groups, popularity
        self._columns = inverse(groups.items.astype(np.intp), len(popularity)).astype(np.int32)
        self._typical = groups.weights / np.sqrt(groups.weights.mean(axis=0) + np.float32(1e-12))

    def cost(self, length: int) -> int:
        return max(len(self._popularity), self._groups.most_memberships * max(len(self._groups.items), length))

    def __call__(self, query: Query, popularity_weight: float) -> Scores:
        readers, length = query.items.shape
        seen = Histories(np.arange(readers + 1) * length, query.items.ravel().astype(np.int32), query.strengths.ravel())
        numbers, amounts = self._groups.of_readers(seen.liked().renumber(self._columns))
        offers = self._groups.offers(amounts, self._groups.weights[numbers])
        values, levels = self._groups.scores(offers, amounts, self._popularity)

        def causes(chosen: NDArray[np.intp]) -> NDArray[np.intp]:
            own, columns = self._columns[query.items], self._columns[chosen]
            pulls = self._typical[numbers[..., None], own[:, None]] * (query.strengths * (own >= 0))[:, None]
            by_group = np.where(pulls.any(axis=2), query.items.take(flat(pulls.argmax(axis=2), length)), NOTHING)
            givers = np.take_along_axis(offers.argmax(axis=1), columns, 1)
            is_personal = (columns >= 0) & (values.take(flat(chosen, values.shape[1])) > levels[chosen])
            return np.where(is_personal, np.take_along_axis(by_group, givers, 1), NOTHING)

        return Scores(values, causes)
