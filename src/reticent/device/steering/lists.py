"""A reader's list: the model's scores from 0 to 1, plus a lift for all that the reader asked for, then reordered."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.device.order import sitting
from reticent.device.steering import variety
from reticent.device.steering.reader import Reader
from reticent.device.steering.settings import STRONGEST
from reticent.device.steering.terms import about
from reticent.models.contents import Contents
from reticent.models.model import LINKS_ALONE, Recommendation
from reticent.models.neighbours import NOTHING
from reticent.models.ranking import BECAUSE, Ranked
from reticent.models.request import Ids, query_of

EXPLORING = "something different, to explore"

_DEPTH = 500  # of the model's own list; the items below it all score 0, and stand by popularity
_PRIOR_LIKES = 5  # with this many, what the reader said has lost half of the weight that it will lose
_LEAST_WEIGHT = 1 / 3
_MATCHES_TO_HALVE = 10
_MOST_LOWERED = 0.5  # of the score of the item that is most like what was disliked
_PAGE_WEIGHT = 3  # against the whole history's 1


class Request(NamedTuple):
    n: int
    page: int
    allow: Ids | None
    deny: Ids | None
    categories: Ids | None
    include_seen: bool = False
    reading: str | None = None

    def listed(self, contents: Contents, order: Iterable[tuple[int, str]]) -> list[Recommendation]:
        """The page, from items with their reasons. A score is one over the place."""
        size = len(contents.items)
        page = islice(enumerate(order, 1), min((self.page - 1) * self.n, size), min(self.page * self.n, size))
        return [
            Recommendation(contents.items[item], 1 / place, reason, contents.titles[item] if contents.titles else None)
            for place, (item, reason) in page
        ]


class _Scores:
    """A sum of parts, of which each item's greatest gives its reason."""

    def __init__(self, contents: Contents) -> None:
        self._contents, self._greatest = contents, np.zeros(len(contents.items))
        self.values, self.reasons = self._greatest.copy(), np.full(len(contents.items), contents.plain_reason, object)

    def add(self, items: NDArray[np.intp], part: NDArray[np.float64] | float, reasons: str | list[str]) -> None:
        self.values[items] += part
        is_greatest = part > self._greatest[items]
        self._greatest[items] = np.maximum(self._greatest[items], part)
        self.reasons[items] = np.where(is_greatest, np.array(reasons, object), self.reasons[items])

    def add_ranked(self, ranked: Ranked, relation: str, weight: float, *, with_popular: bool) -> None:
        items, spread, causes = _spread(ranked)
        part, is_caused = weight * spread, causes != NOTHING
        self.values[items[~is_caused]] += part[~is_caused] * with_popular
        names = self._contents.names
        self.add(items[is_caused], part[is_caused], [relation + names[cause] for cause in causes[is_caused].tolist()])

    def lower(self, similar: Ranked) -> None:
        items, spread, causes = _spread(similar)
        self.values[items] *= 1 - _MOST_LOWERED * spread * (causes != NOTHING)

    def order(self, among: NDArray[np.bool_]) -> NDArray[np.intp]:
        items = np.flatnonzero(among)
        return items[np.argsort(-self.values[items], kind="stable")]


def recommend(reader: Reader, request: Request) -> list[Recommendation]:
    history, latest = reader.history(), sitting(reader.events, reader.now)
    if request.reading is not None or reader.steering.reorders or _disliked(reader, history):
        return request.listed(reader.model.contents, _steered(reader, request, history, latest))
    return reader.model.recommend(
        history,
        request.n,
        page=request.page,
        allow=request.allow,
        deny=request.deny,
        categories=request.categories,
        include_seen=request.include_seen,
        latest=latest,
        now=reader.now,
    )


def _steered(
    reader: Reader, request: Request, history: dict[str, float], latest: list[str]
) -> Iterator[tuple[int, str]]:
    contents, steering, reading = reader.model.contents, reader.steering, request.reading
    ranker = reader.model.ranker(request.allow, reader.denied(request.deny), request.categories, reader.now)
    query = query_of(history, latest if reading is None else [*latest, reading], contents)
    liked, is_open = query.items[query.strengths > 0], np.zeros(len(contents.items), np.bool_)
    is_open[ranker.candidates] = True
    is_open[query.items[query.strengths == 0] if request.include_seen else query.items] = False
    if reading is not None and reading in contents.numbers:
        is_open[contents.numbers[reading]] = False
    if not is_open.any():
        return

    scores = _Scores(contents)
    scores.add_ranked(ranker.rank(query, _DEPTH, include_seen=request.include_seen), BECAUSE, 1, with_popular=True)
    if reading is not None:
        similar = ranker.rank(query_of([reading], None, contents), _DEPTH, popularity_weight=LINKS_ALONE)
        scores.add_ranked(similar, "similar to ", _PAGE_WEIGHT, with_popular=False)
    if disliked := _disliked(reader, history):
        scores.lower(ranker.rank(query_of(disliked, None, contents), _DEPTH, popularity_weight=LINKS_ALONE))
    is_lifted = _lift(scores, reader, scores.order(is_open), len(liked))

    order, others = scores.order(is_open), iter(list[int]())
    if steering.exploration:
        is_familiar = is_lifted | (variety.shared_categories(contents, liked.tolist()) > 0)
        # A new draw with each event, and none in between, where it would make pages overlap.
        seed = hashlib.sha256(b"explore %f" % (reader.events[-1].at if reader.events else 0) + reader.secret).digest()
        others = variety.unfamiliar(contents, order, is_familiar, seed)
    usual = variety.diversified(contents, order, scores.values, steering.diversity)
    for item, explores in variety.explored(usual, others, steering.exploration):
        yield item, EXPLORING if explores else scores.reasons[item]


def _disliked(reader: Reader, history: dict[str, float]) -> list[str]:
    return [item for item, strength in history.items() if not strength and item in reader.model.contents.numbers]


def _spread(ranked: Ranked) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.intp]]:
    """The items, their scores from 1 down to 0, and their causes."""
    items, scores, causes = (column[ranked.items != NOTHING] for column in ranked)
    above = scores.astype(np.float64) - scores.min(initial=0)
    return items, above / (above.max(initial=0) or 1), causes


def _lift(scores: _Scores, reader: Reader, order: NDArray[np.intp], likes: int) -> NDArray[np.bool_]:
    """Returns which items it moved. A wish lifts its best matches most, so that it does not crowd out all else."""
    weight, before = _LEAST_WEIGHT + (1 - _LEAST_WEIGHT) * _PRIOR_LIKES / (_PRIOR_LIKES + likes), scores.values.copy()
    for wish in reader.wishes():
        matches = order[wish.items[order]]
        scores.add(matches, weight / (1 + np.arange(len(matches)) / _MATCHES_TO_HALVE), wish.reason)
    for facet, trait in reader.traits.items():
        matches = np.flatnonzero(about(reader.model.contents, facet))
        scores.add(matches, weight * trait.value / STRONGEST, f"you may like {facet}: {', '.join(trait.because)}")
    return np.asarray(scores.values != before)
