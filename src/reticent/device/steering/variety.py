"""Against the filter bubble. Each function reorders a whole list whatever page is wanted, so pages never overlap."""

import math
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np
from numpy.typing import NDArray

from reticent.models.contents import Contents

SHORTLIST = 200


def likeness(contents: Contents, item: int, others: NDArray[np.intp]) -> NDArray[np.floating]:
    """The cosine of their content, or failing that of their categories."""
    if contents.features:
        return np.asarray(contents.features.take(np.append(others, item)).cosines(np.array([len(others)]))[0, :-1])
    if not contents.categories:
        return np.zeros(len(others))
    sizes = np.array([len(contents.categories[other]) for other in others.tolist()]) * len(contents.categories[item])
    return np.asarray(shared_categories(contents, [item])[others] / np.sqrt(np.maximum(sizes, 1)))


def shared_categories(contents: Contents, items: Iterable[int]) -> NDArray[np.intp]:
    """For every item, how many of these items' categories it is in."""
    shared, categories = np.zeros(len(contents.items), np.intp), contents.categories
    for name in {name.casefold() for item in items for name in categories[item]} if categories else ():
        shared[contents.members[name]] += 1
    return shared


def diversified(
    contents: Contents, order: NDArray[np.intp], scores: NDArray[np.float64], diversity: float
) -> Iterator[int]:
    """Maximal marginal relevance (Carbonell and Goldstein, 1998). Next comes the item with the greatest

    (1 − diversity) · score / best score − diversity · its greatest likeness to one already listed
    """
    shortlist = order[: SHORTLIST if diversity else 0]
    relevance = (1 - diversity) * scores[shortlist] / (np.abs(scores[shortlist]).max(initial=0) or 1)
    closest = np.zeros(len(shortlist))
    for _ in shortlist:
        best = int((relevance - diversity * closest).argmax())
        yield int(shortlist[best])
        relevance[best] = -np.inf
        closest = np.maximum(closest, likeness(contents, shortlist[best], shortlist))
    yield from map(int, order[len(shortlist) :])


def unfamiliar(
    contents: Contents, order: NDArray[np.intp], is_familiar: NDArray[np.bool_], seed: bytes
) -> Iterator[int]:
    """At random, and the fresh more often. The familiar come last, and the top of the usual order last but for them."""
    waits = np.random.default_rng(list(seed)).exponential(size=len(contents.items)) / contents.freshness
    is_top = np.arange(len(order)) < min(SHORTLIST, len(order) // 2)
    return map(int, order[np.lexsort((waits[order], is_top, is_familiar[order]))])


def explored(usual: Iterator[int], others: Iterator[int], share: float) -> Iterator[tuple[int, bool]]:
    """Each item once, and whether it is from `others`. Those are spread evenly over the places."""
    listed = set()
    for place in count():
        explores = math.floor((place + 1) * share + 0.5) > math.floor(place * share + 0.5)
        item = next((item for item in (others if explores else usual) if item not in listed), None)
        if item is None:
            return
        listed.add(item)
        yield item, explores
