"""A request from Python in the model's terms: its ids, its history, and which items it lets through."""

import math
import operator
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from reticent.data.names import ADDRESS_STARTS, QUERY_OR_FRAGMENT
from reticent.errors import OptionError
from reticent.models.contents import Contents
from reticent.models.neighbours import LATEST_WEIGHTS, NOTHING, SHORT_TERM, Query

type Id = str | SupportsIndex
type Ids = Id | Iterable[Id]
type History = Ids | Mapping[Any, float]


def id_text(value: Any) -> str:
    """As the reader of tables has it: text less the spaces around it, and an integer as its decimal text."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    try:
        return str(operator.index(value))
    except TypeError:
        raise OptionError(f"An id must be text or a whole number, not {type(value).__name__}.") from None


def id_texts(values: Ids) -> list[str]:
    """One id alone stands for a list of it, and is never taken apart into letters. A table is no id."""
    if isinstance(values, (str, bytes)) or not hasattr(values, "__iter__") or hasattr(values, "columns"):
        return [id_text(values)]
    return [value.strip() if type(value) is str else id_text(value) for value in values]


def number_of(item: str, numbers: Mapping[str, int]) -> int:
    """An address that is not known as it stands may be known without its query, as a log's are."""
    if item not in numbers and item.startswith(ADDRESS_STARTS):
        item = re.sub(QUERY_OR_FRAGMENT, "", item)
    return numbers.get(item, NOTHING)


def query_of(history: History, latest: Ids | None, contents: Contents) -> Query:
    """`latest` is by default the end of the history, less what was not liked."""
    if contents.follows is None and not contents.has_short_term:
        return Query(*known_history(history, contents.numbers))
    history = history if isinstance(history, Mapping) else id_texts(history)
    items, strengths = known_history(history, contents.numbers)
    if contents.has_short_term:
        in_order = id_texts(history) + id_texts(() if latest is None else latest)
        recent = dict.fromkeys(number_of(item, contents.numbers) for item in reversed(in_order))
        return Query(items, strengths, np.array([item for item in recent if item != NOTHING][:SHORT_TERM], np.intp))
    unliked = set(items[strengths == 0].tolist())
    newest_first = [
        number_of(item, contents.numbers) for item in reversed(id_texts(history if latest is None else latest))
    ]
    reads = [item for item in dict.fromkeys(newest_first) if item not in unliked] + [NOTHING] * len(LATEST_WEIGHTS)
    return Query(items, strengths, np.array(reads[: len(LATEST_WEIGHTS)]))


def known_history(history: History, numbers: Mapping[str, int]) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The known items in the model's order, and their strengths up to 1."""
    if type(history) is list or not isinstance(history, Mapping):  # the first test is only quicker
        known = sorted({numbers.get(item) or number_of(item, numbers) for item in id_texts(history)} - {NOTHING})
        return np.array(known, np.intp), np.array([1.0] * len(known), np.float32)
    given = {number_of(item, numbers): max(strength, 0) for item, strength in by_id(history).items()}
    given.pop(NOTHING, None)
    known, strongest = sorted(given), max(given.values(), default=0) or 1
    return np.array(known, np.intp), np.array([given[item] / strongest for item in known], np.float32)


def by_id(history: Mapping[Any, float]) -> dict[str, float]:
    if not all(isinstance(value, Real) and math.isfinite(value) for value in history.values()):
        raise OptionError("A history given as a mapping must map ids to finite numbers.")
    return {id_text(item): value for item, value in history.items()}


class Filter(NamedTuple):
    """An item passes if it is allowed, not denied, and in one of the categories. `None` sets no condition."""

    allow: frozenset[str] | None = None
    deny: frozenset[str] | None = None
    categories: frozenset[str] | None = None

    @classmethod
    def of(cls, *conditions: Ids | None) -> Filter:
        return cls(*(None if values is None else frozenset(id_texts(values)) for values in conditions))

    def passes(self, contents: Contents) -> NDArray[np.bool_]:
        passes = np.full(len(contents.items), self.allow is None)
        for ids, verdict in ((self.allow, True), (self.deny, False)):
            passes[list({number_of(item, contents.numbers) for item in ids or ()} - {NOTHING})] = verdict
        if self.categories is not None:
            if contents.categories is None:
                raise OptionError("This model has no categories. Build it with a catalogue that has them.")
            within = np.zeros_like(passes)
            for name in self.categories:
                within[contents.members.get(name.casefold(), [])] = True
            passes &= within
        return passes
