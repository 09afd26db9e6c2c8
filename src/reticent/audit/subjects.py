"""The recommenders under audit, ours or anyone's, behind one interface. What they build is never charged or saved."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.audit.findings import CannotRunError
from reticent.audit.records import as_table
from reticent.data.catalog import Catalog
from reticent.data.histories import Histories
from reticent.data.ids import places_among
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale
from reticent.errors import DataError
from reticent.models.batch import BatchRanker, Queries
from reticent.models.kinds import choice_of
from reticent.models.listing import with_features
from reticent.models.methods.knn import LISTING_NEIGHBOURS, UserKnn
from reticent.models.model import Model
from reticent.models.neighbours import NOTHING
from reticent.models.request import id_text
from reticent.models.training import Plan, train
from reticent.privacy.accounting import Guarantee
from reticent.privacy.curator import Curator

type Lists = NDArray[np.intp]
"""A row of the log's item numbers for each query, best first, filled up with `NOTHING`."""

type Trainer = Callable[[pl.DataFrame], Any]
"""From a log to `recommend(history, n)`, or to an object with that method and perhaps `similar(item, n)`."""

USUAL_NEIGHBOURS = 20


class Built(Protocol):
    def lists(self, histories: Histories, n: int) -> Lists: ...

    def related(self, items: NDArray[np.int32], n: int) -> Lists: ...

    def places(self) -> NDArray[np.int32]:
        """Where each item stands in the published file."""


@dataclass(frozen=True)
class Subject:
    name: str
    build: Callable[[Interactions], Built]
    guarantee: Guarantee | None = None
    neighbours: int = USUAL_NEIGHBOURS
    """How many the sybils must crowd out."""
    without_noise: Callable[[], Subject] | None = None


def ours(model: str, guarantee: Guarantee | None, scale: RatingScale | None) -> Subject:
    """The log's items are its catalogue. That is the same in every build, so it tells no attack anything."""
    choice = choice_of(model)
    guarantee = guarantee if choice.kind.is_private else None

    def build(log: Interactions) -> Built:
        listing = with_features(Catalog(log.item_ids.to_list(), None, None), None)
        try:
            return _Ours(
                train(log, Plan(model=model, listing=listing, rating_scale=scale), Curator(guarantee)), log.item_ids
            )
        except DataError as error:
            raise CannotRunError(str(error)) from error

    if isinstance(choice.settings, UserKnn):
        return Subject(model, build, guarantee, choice.settings.neighbours or LISTING_NEIGHBOURS[True])
    return Subject(model, build, guarantee, without_noise=partial(ours, model, None, scale) if guarantee else None)


def theirs(trainer: Trainer, neighbours: int) -> Subject:
    def build(log: Interactions) -> Built:
        with _their_code():
            return _Theirs(trainer(as_table(log)), log.item_ids.to_list())

    return Subject(getattr(trainer, "__name__", type(trainer).__name__), build, None, neighbours)


class _Ours:
    def __init__(self, model: Model, ids: pl.Series) -> None:
        self._model, self._ids = model, ids
        self._places = places_among(ids, pl.Series(model.items, dtype=pl.String))

    def lists(self, histories: Histories, n: int) -> Lists:
        ranked = BatchRanker(self._model.ranker(), n).rank(Queries(histories.renumber(self._places))).items
        numbers = np.append(places_among(pl.Series(self._model.items, dtype=pl.String), self._ids), NOTHING)
        return np.pad(numbers[ranked], ((0, 0), (0, n - ranked.shape[1])), constant_values=NOTHING)

    def related(self, items: NDArray[np.int32], n: int) -> Lists:
        return _Theirs(self._model, self._ids.to_list()).related(items, n)

    def places(self) -> NDArray[np.int32]:
        return self._places


class _Theirs:
    def __init__(self, recommender: Any, ids: list[str]) -> None:
        self._recommend = getattr(recommender, "recommend", recommender)
        self._similar = getattr(recommender, "similar", lambda item, n: self._recommend([item], n))
        self._ids, self._numbers = ids, {item: number for number, item in enumerate(ids)}

    def lists(self, histories: Histories, n: int) -> Lists:
        each = ([self._ids[item] for item in histories.items[first:last]] for first, last in pairwise(histories.starts))
        return self._numbered((self._unread(history, n) for history in each), len(histories), n)

    def _unread(self, history: list[str], n: int) -> Iterator[str]:
        """One that lists the history again would otherwise fill an attack's few places with what is known."""
        known, asked = set(history), n + len(history)
        return (item for item in _ids(self._recommend(history, asked), asked) if item not in known)

    def related(self, items: NDArray[np.int32], n: int) -> Lists:
        return self._numbered((self._similar(self._ids[item], n) for item in items), len(items), n)

    def places(self) -> NDArray[np.int32]:
        raise CannotRunError("Canaries are sought in a model's file, and a callable has none.")

    def _numbered(self, answers: Iterable[Iterable[Any]], count: int, n: int) -> Lists:
        lists = np.full((count, n), NOTHING, np.intp)
        with _their_code():
            for row, answer in zip(lists, answers, strict=True):
                ids = _ids(answer, n)
                numbers = list(dict.fromkeys(self._numbers[item] for item in ids if item in self._numbers))
                row[: len(numbers)] = numbers
        return lists


def _ids(answer: Iterable[Any], n: int) -> Iterator[str]:
    return (id_text(each[0] if isinstance(each, tuple | list) else each) for each in islice(answer, n))


def require_answers(*lists: Lists) -> None:
    if all((each == NOTHING).all() for each in lists):
        raise CannotRunError("The recommender listed none of the log's items.")


@contextmanager
def _their_code() -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:  # its message could quote a record
        raise CannotRunError(
            f"The recommender raised {type(error).__name__}. It should take a log, and return recommend(history, n)."
        ) from error
