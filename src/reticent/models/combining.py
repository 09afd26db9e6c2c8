"""Several models as one. The kinds of hybrid are from Burke, "Hybrid Recommender Systems", 2002.

Each model puts forward its best `depth` items, and those are merged. Only if a list needs more are the next `depth`
taken and merged in their turn. So the order never depends on how many items are asked for, and pages never overlap.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, islice
from numbers import Real
from typing import Literal

from reticent.errors import OptionError
from reticent.models.model import Model, Recommendation, page_ranks
from reticent.models.neighbours import NOTHING
from reticent.models.ranking import BECAUSE
from reticent.models.request import History, Id, Ids, id_text, id_texts, number_of
from reticent.privacy.accounting import NO_READERS, Cost, composed, rho_for

type How = Literal["weighted", "ensemble", "mixed", "switching", "cascade"]
type Listed = list[Recommendation]
type Ask = Callable[[Model, int, list[str] | None], Listed]
"""A page of a model's list for the request in hand, perhaps among just some of the allowed items."""

_RANK_OFFSET = 60  # Cormack, Clarke and Büttcher, "Reciprocal Rank Fusion", 2009


def combine(
    *models: Model, how: How = "weighted", weights: Sequence[float] | None = None, depth: int = 100
) -> Combination:
    """One recommender from several models, which may know different items. It costs no privacy.

    Args:
        how: "weighted" adds up weight · score, with each model's scores stretched from 0 to 1.
            "ensemble" adds up weight / (60 + rank).
            "mixed" lets the models take turns, as often as their weights say.
            "switching" uses the first model that has a personal reason for any item, or else the last.
            "cascade" lets the second model reorder the list of the first, a third the better half of that, and so on.
        weights: One for each model, equal by default. Switching and cascade go by the models' order instead.
        depth: How many items each model puts forward at a time.
    """
    if not models or not all(isinstance(model, Model) for model in models):
        raise OptionError("Give combine one or more models, each as an argument of its own.")
    if how not in (*_MERGERS, "cascade"):
        raise OptionError(f"how must be one of {', '.join(_MERGERS)} or cascade, not {how!r}.")
    if weights is not None and how in ("switching", "cascade"):
        raise OptionError(f"A {how} hybrid goes by the order of its models, and takes no weights.")
    shares = [1.0] * len(models) if weights is None else list(weights)
    if len(shares) != len(models) or not all(isinstance(share, Real) and 0 < share < math.inf for share in shares):
        raise OptionError("weights must be one positive number for each model.")
    if not isinstance(depth, int) or depth < 2:
        raise OptionError("depth must be a whole number of at least 2.")
    return Combination(models, how, [share / sum(shares) for share in shares], depth)


class Combination:
    """Made by `combine`. `epsilon` and `delta` hold for a reader who is in all of its models, and are `None` if any was
    built without privacy."""

    def __init__(self, models: Sequence[Model], how: How, weights: list[float], depth: int) -> None:
        self.models, self._how, self._weights, self._depth = tuple(models), how, weights, depth
        self.epsilon, self.delta = _spent(models)

    def __repr__(self) -> str:
        privacy = "NOT private" if self.epsilon is None else f"ε={self.epsilon:.3g}, δ={self.delta:.3g}"
        return f"Combination({self._how!r}, {[model.contents.name for model in self.models]}, {privacy})"

    def __contains__(self, item: Id) -> bool:
        return any(item in model for model in self.models)

    def recommend(
        self,
        history: History = (),
        n: int = 10,
        *,
        page: int = 1,
        allow: Ids | None = None,
        deny: Ids | None = None,
        categories: Ids | None = None,
        include_seen: bool = False,
        latest: Ids | None = None,
        now: float | None = None,
        reader: Id | None = None,
    ) -> Listed:
        """As `Model.recommend`. An item's address, categories, expiry and stock count if any of the models has them."""
        ranks, now = page_ranks(n, page), time.time() if now is None else now
        if isinstance(history, Mapping):
            history = {self._id_of(id_text(item)): strength for item, strength in history.items()}
        else:
            history = self._ids_of(history) or []
        allowed, denied, reads = self._allowed(allow, categories), self._ids_of(deny), self._ids_of(latest)

        def ask(model: Model, page: int, among: list[str] | None) -> Listed:
            among = allowed if among is None else among
            return model.recommend(
                history,
                self._depth,
                page=page,
                allow=among,
                deny=denied,
                include_seen=include_seen,
                latest=reads,
                now=now,
                reader=reader,
            )

        live = (entry for entry in self._merged(ask) if not self._is_gone(entry.item, now))
        return list(islice(live, ranks.start, ranks.stop))

    def _merged(self, ask: Ask) -> Iterator[Recommendation]:
        given: set[str] = set()
        models = self.models[:1] if self._how == "cascade" else self.models
        for page in count(1):
            lists = [ask(model, page, None) for model in models]
            if not any(lists):
                return
            if self._how == "cascade":
                merged = _cascade(lists[0], self.models[1:], ask)
            else:
                merged = _MERGERS[self._how](lists, self._weights)
            for entry in merged:
                if entry.item not in given:
                    given.add(entry.item)
                    yield entry

    def _allowed(self, allow: Ids | None, categories: Ids | None) -> list[str] | None:
        allowed = self._ids_of(allow)
        if categories is None:
            return allowed
        names = [name.casefold() for name in id_texts(categories)]
        if not (listings := [model.contents for model in self.models if model.contents.categories]):
            raise OptionError("None of these models has categories. Build one with a catalogue that has them.")
        within = {each.items[item] for each in listings for name in names for item in each.members.get(name, ())}
        return list(within if allowed is None else within.intersection(allowed))

    def _ids_of(self, ids: Ids | None) -> list[str] | None:
        return None if ids is None else [self._id_of(item) for item in id_texts(ids)]

    def _id_of(self, name: str) -> str:
        for model in self.models:
            if (number := number_of(name, model.contents.numbers)) != NOTHING:
                return model.items[number]
        return name

    def _is_gone(self, item: str, now: float) -> bool:
        listings = (model.contents for model in self.models)
        return any(item in each.numbers and each.shown_until[each.numbers[item]] <= now for each in listings)


def _summed(lists: list[Listed], points: list[list[float]]) -> Listed:
    """An item's reason is a personal one if any model has one, and from the model that gave it most."""
    offers = defaultdict(list)
    for listed, amounts in zip(lists, points, strict=True):
        for entry, amount in zip(listed, amounts, strict=True):
            offers[entry.item].append(entry._replace(score=amount))
    merged = [
        max(entries, key=lambda entry: (_is_personal(entry), entry.score))._replace(
            score=sum(entry.score for entry in entries), title=next(filter(None, (e.title for e in entries)), None)
        )
        for entries in offers.values()
    ]
    return sorted(merged, key=lambda entry: -entry.score)


def _weighted(lists: list[Listed], weights: list[float]) -> Listed:
    """A model whose scores are all the same has no opinion, and gives no points."""
    points = [
        [weight * (entry.score - listed[-1].score) / (listed[0].score - listed[-1].score or 1) for entry in listed]
        for listed, weight in zip(lists, weights, strict=True)
    ]
    return _summed(lists, points)


def _ensemble(lists: list[Listed], weights: list[float]) -> Listed:
    points = [
        [weight / (_RANK_OFFSET + rank) for rank in range(1, len(listed) + 1)]
        for listed, weight in zip(lists, weights, strict=True)
    ]
    return _summed(lists, points)


def _mixed(lists: list[Listed], weights: list[float]) -> Listed:
    turns = [
        entry._replace(score=weight / (2 * place + 1))  # as Sainte-Laguë shares out seats
        for listed, weight in zip(lists, weights, strict=True)
        for place, entry in enumerate(listed)
    ]
    return sorted(turns, key=lambda entry: -entry.score)


def _switching(lists: list[Listed], weights: list[float]) -> Listed:
    """The others only fill up what the chosen one leaves."""
    chosen = next((listed for listed in lists if any(map(_is_personal, listed))), lists[-1])
    return [entry for listed in (chosen, *lists) for entry in listed]


def _cascade(listed: Listed, models: Sequence[Model], ask: Ask) -> Listed:
    """What a model does not know comes after what it does."""
    for stage, model in enumerate(models):
        items = list(dict.fromkeys(entry.item for entry in listed))
        listed = ask(model, 1, items[: len(items) >> stage]) + listed
    return listed


_MERGERS = {"weighted": _weighted, "ensemble": _ensemble, "mixed": _mixed, "switching": _switching}


def _is_personal(entry: Recommendation) -> bool:
    return entry.reason.startswith(BECAUSE)


def _spent(models: Sequence[Model]) -> tuple[float | None, float | None]:
    """A file does not say whether half of its δ went on naming items, so each is charged the worse of both cases."""
    guarantees = [model.contents.guarantee for model in dict.fromkeys(models)]
    if None in guarantees:
        return None, None
    paid = [guarantee for guarantee in guarantees if guarantee and guarantee != NO_READERS]
    if len(paid) == 1:
        return paid[0].epsilon, paid[0].delta
    return composed([Cost(rho_for(each.epsilon, each.delta), each.delta, each.delta / 2) for each in paid])
