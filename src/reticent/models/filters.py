"""Ids given from Python, and which items a request lets through."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from reticent.errors import OptionError
from reticent.models.contents import Contents

Id: TypeAlias = str | SupportsIndex
Ids: TypeAlias = Id | Iterable[Id]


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
    """One id alone stands for a list of it, and is never taken apart into letters."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        return [id_text(values)]
    return [id_text(value) for value in values]


@dataclass(frozen=True, repr=False)
class Filter:
    """An item passes if it is allowed, not denied, and in one of the categories. `None` sets no condition."""

    allow: frozenset[str] | None = None
    deny: frozenset[str] | None = None
    categories: frozenset[str] | None = None

    @classmethod
    def of(cls, *conditions: Ids | None) -> "Filter":
        return cls(*(None if values is None else frozenset(id_texts(values)) for values in conditions))

    def passes(self, contents: Contents) -> NDArray[np.bool_]:
        passes = np.full(len(contents.items), self.allow is None)
        for ids, verdict in ((self.allow, True), (self.deny, False)):
            passes[[contents.numbers[item] for item in ids or () if item in contents.numbers]] = verdict
        if self.categories is not None:
            if contents.categories is None:
                raise OptionError("This model has no categories. Build it with a catalogue that has them.")
            wanted = {name.casefold() for name in self.categories}
            matching = {names for names in set(contents.categories) if wanted.intersection(map(str.casefold, names))}
            passes &= np.fromiter((names in matching for names in contents.categories), np.bool_)
        return passes
