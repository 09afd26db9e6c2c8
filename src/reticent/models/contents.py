"""Everything that a model consists of. In a private model all of it is public or noised."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reticent.data.details import Details
from reticent.data.likes import RatingScale
from reticent.models import freshness
from reticent.models.features import Features
from reticent.models.follows import Follows
from reticent.models.groups import Groups
from reticent.models.links import Links
from reticent.models.methods.base import Method, Predictor
from reticent.models.parts import Part
from reticent.privacy.accounting import Guarantee
from reticent.privacy.halves import epsilon_against_one_server

_MOST_GROWTH = 30.0  # of an item's links with its popularity, whose ratio may be mostly noise


def rounded(popularity: NDArray[np.floating]) -> NDArray[np.float32]:
    """Digits far below the noise would only make the file larger."""
    return (popularity.astype(np.float32).view(np.uint32) >> 14 << 14).view(np.float32)


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Contents:
    name: str
    """Of the recipe, as given to --model."""
    guarantee: Guarantee | None
    channel: str = "direct"
    """By which readers' data was summed: "direct", "split", or "mixed" if some came by each."""
    epochs: int = 1
    """How many separately noised releases are folded in."""
    from_catalog: bool
    readers: int | None
    """A noisy estimate, if the recipe made one."""
    rating_scale: RatingScale | None
    items: list[str]
    """The learned items, as many as `links` has, then the others by falling popularity."""
    titles: list[str] | None = None
    categories: list[tuple[str, ...]] | None = None
    details: Details = Details()  # noqa: RUF009 (frozen)
    popularity: NDArray[np.float32]
    half_life: float | None = None
    """In seconds, if items go stale. `popularity` allows for it already."""
    links: Links
    features: Features | None = None
    follows: Follows | None = None
    """A server's model has these, if only none so far, whenever it asks devices for the order of their reads."""
    groups: Groups | None = None
    method: Method | None = None
    predictor: Predictor | None = None
    """It also ranks, in any model but the default, if there is no `method`."""
    settings: str | None = None
    """As they followed the model's name."""
    exposes: str | None = None
    """What a model with no guarantee gives away, where more can be said than that it may be anything."""
    people: list[str] | None = None
    """The ids of those in a social model's graph."""

    @property
    def ranking(self) -> Method | None:
        return self.method or (None if self.name == "default" else self.predictor)

    @property
    def predicts_ratings(self) -> bool:
        return self.predictor is not None and len(self.predictor.ends) > 0

    @property
    def ranks_by_ratings(self) -> bool:
        return self.predicts_ratings and self.ranking is self.predictor

    @cached_property
    def person_numbers(self) -> dict[str, int]:
        return {person: number for number, person in enumerate(self.people or ())}

    @property
    def is_news(self) -> bool:
        """Whether items are gone within days, so that only a reader's latest reads are worth sharing."""
        return self.follows is not None or freshness.is_brief(self.half_life)

    @property
    def one_server_epsilon(self) -> float | None:
        """The weaker ε that holds against either server of the split channel, rounded up."""
        if self.channel == "direct" or not self.guarantee or not self.guarantee.epsilon:
            return None
        return math.ceil(epsilon_against_one_server(self.guarantee) * 1000) / 1000

    @property
    def reads_order(self) -> bool:
        """Whether a history's times matter to its list."""
        return self.follows is not None or self.has_short_term

    @property
    def has_short_term(self) -> bool:
        return self.name == "daily-learner"

    @property
    def parts(self) -> dict[str, Part]:
        return {name: part for name, part in vars(self).items() if isinstance(part, Part)}

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each item's place in `items`, by its id, its aliases and its address."""
        return self.details.other_names() | {item: number for number, item in enumerate(self.items)}

    @cached_property
    def members(self) -> dict[str, NDArray[np.intp]]:
        """The numbers of the items in each category, whose name is in no particular letter case."""
        members = defaultdict(list)
        for number, names in enumerate(self.categories or ()):
            for name in names:
                members[name.casefold()].append(number)
        return {name: np.array(numbers) for name, numbers in members.items()}

    @cached_property
    def names(self) -> list[str]:
        """What to call each item in a reason."""
        return (
            [title or item for title, item in zip(self.titles, self.items, strict=True)] if self.titles else self.items
        )

    @property
    def plain_reason(self) -> str:
        """For an item that is listed whatever the history."""
        if self.people:
            return "popular, or liked by people you trust" if self.predictor else "friends in common, or chance"
        if self.epochs:
            return "popular or new" if self.half_life else "popular"
        return "new" if self.half_life else "in the catalogue"

    @cached_property
    def freshness(self) -> NDArray[np.float32]:
        """1 for the newest item, and for all of them where none goes stale."""
        if self.half_life is None or (published := freshness.dates(self.details.published)) is None:
            return np.ones(len(self.items), np.float32)
        return freshness.halved(published.max() - published, self.half_life).astype(np.float32)

    @cached_property
    def shown_until(self) -> NDArray[np.float64]:
        """When each item expires, in Unix seconds. One that is sold out has always been expired."""
        until = np.full(len(self.items), np.inf)
        if self.details.expires:
            until = np.nan_to_num(np.array(self.details.expires, np.float64), nan=np.inf)
        if self.details.stock:
            until[np.array(self.details.stock, np.float64) <= 0] = -np.inf
        return until

    def places_of(self, items: Iterable[str]) -> NDArray[np.intp]:
        """−1 for an unknown item."""
        numbers = self.numbers
        return np.array([numbers.get(item, -1) for item in items], np.intp)

    def take(self, places: NDArray[np.intp]) -> Contents:
        """Just these items, of which the learned ones must come first and in their order. −1 gives a blank one."""
        rows = places.tolist()
        return replace(
            self,
            items=[self.items[row] if row >= 0 else "" for row in rows],
            titles=self.titles and [self.titles[row] for row in rows],
            categories=self.categories and [self.categories[row] for row in rows],
            details=self.details.take(rows),
            popularity=np.append(self.popularity, np.float32(0))[places],
            links=self.links.among(np.isin(np.arange(len(self.links)), places)),
            **{name: part.take(places) for name, part in self.parts.items()},  # type: ignore[arg-type]
        )

    def with_popularity(self, popularity: NDArray[np.floating]) -> Contents:
        """What leads to an item grows and shrinks with it."""
        learned, popularity = len(self.links), rounded(popularity)
        before = np.maximum(self.popularity[:learned], popularity[:learned] / _MOST_GROWTH)
        growth = np.divide(popularity[:learned], before, out=np.ones_like(before), where=before > 0)
        changed = replace(self, popularity=popularity, links=replace(self.links, target=self.links.target * growth))
        if (np.diff(popularity[learned:]) <= 0).all():
            return changed
        return changed.take(np.append(np.arange(learned), learned + np.argsort(-popularity[learned:], kind="stable")))
