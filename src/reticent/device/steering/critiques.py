"""Entree's critiques (Burke, Hammond and Young, "The FindMe Approach to Assisted Browsing", 1997).

A critique lets through only what is strictly better than its item in one respect. What survives is ranked by
likeness to the last item: first by category, then by content, then by price.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.device.steering.lists import Request
from reticent.device.steering.reader import Reader
from reticent.device.steering.terms import about, published_by, words
from reticent.device.steering.variety import likeness, shared_categories
from reticent.errors import OptionError
from reticent.models.contents import Contents
from reticent.models.model import Recommendation
from reticent.models.request import known_history

_COMPARISONS = {
    "cheaper": ("prices", np.less),
    "dearer": ("prices", np.greater),
    "newer": ("published", np.greater),
    "older": ("published", np.less),
}
_OTHERS = ("another category", "another publisher")
_MOST_CRITIQUES = 200


class Critique(NamedTuple):
    item: str
    change: str

    def __repr__(self) -> str:
        return "Critique(...)"


class Found(list[Recommendation]):
    """What `Device.like_this` gives."""

    def __init__(self, items: Iterable[Recommendation], critiques: list[Critique], relaxed: list[Critique]) -> None:
        super().__init__(items)
        self.critiques = critiques
        """Those that every item meets, oldest first."""
        self.relaxed = relaxed
        """Those given up because nothing met them all."""

    @property
    def note(self) -> str | None:
        """For the reader, if a critique was given up."""
        changes = ", ".join(f'"{critique.change}"' for critique in self.relaxed)
        return f"Nothing fitted everything, so this leaves out {changes}." if changes else None


def like_this(reader: Reader, item: str, critiques: list[Critique], request: Request) -> Found:
    """The newest critique is never relaxed: the answer to "cheaper" is something cheaper, or nothing."""
    contents = reader.model.contents
    if (example := contents.numbers.get(item)) is None:
        raise OptionError("The item to start from is not in the model.")
    if len(critiques) > _MOST_CRITIQUES:
        raise OptionError(f"There may be at most {_MOST_CRITIQUES} critiques.")
    passes = reader.allowed(request.allow, request.deny, request.categories)
    seen, strengths = known_history(reader.history(), contents.numbers)
    passes[[example, *seen[strengths == 0]]] = False
    relaxed = 0
    for age, meets in enumerate([_meeting(contents, critique) for critique in reversed(critiques)]):
        if age and not (passes & meets).any():
            relaxed = len(critiques) - age
            break
        passes &= meets
    changes = ", ".join(critique.change for critique in critiques[relaxed:] if critique.item == item)
    reason = f"like {contents.names[example]}" + (f", but {changes}" if changes else "")
    order = ((each, reason) for each in _by_likeness(contents, example, np.flatnonzero(passes)).tolist())
    return Found(request.listed(contents, order), critiques[relaxed:], critiques[:relaxed])


def _meeting(contents: Contents, critique: Critique) -> NDArray[np.bool_]:
    change, item = " ".join(critique.change.casefold().split()), contents.numbers.get(critique.item)
    verb, _, subject = change.partition(" ")
    if verb in ("with", "without") and words(subject):
        return np.asarray(about(contents, subject) == (verb == "with"))
    if change not in (*_COMPARISONS, *_OTHERS):
        raise OptionError(f"A critique is one of: {', '.join([*_COMPARISONS, *_OTHERS])}, with WORDS, without WORDS.")
    if item is None:  # it has left the catalogue since, and nothing can be compared with it
        return np.zeros(len(contents.items), np.bool_)
    if change == "another category" and contents.categories:
        return np.where(shared_categories(contents, [item]), False, list(map(bool, contents.categories)))
    if change == "another publisher" and (publishers := contents.details.publishers):
        return ~published_by(contents, publishers[item]) & ~published_by(contents, "")
    if change in _COMPARISONS and (column := getattr(contents.details, _COMPARISONS[change][0])):
        values = np.array(column, np.float64)
        return np.asarray(_COMPARISONS[change][1](values, values[item]))
    raise OptionError("The catalogue lacks the prices, dates, categories or publishers that a critique needs.")


def _by_likeness(contents: Contents, example: int, items: NDArray[np.intp]) -> NDArray[np.intp]:
    prices = np.array(contents.details.prices or [0] * len(contents.items), np.float64)
    is_apart = shared_categories(contents, [example])[items] == 0
    return items[np.lexsort((np.abs(prices[items] - prices[example]), -likeness(contents, example, items), is_apart))]
