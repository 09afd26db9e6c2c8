"""What a method is given to learn from, and the settings that all of one family share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
import polars as pl
from msgspec import Meta, Struct
from numpy.typing import NDArray

from reticent.data.histories import Histories, Readers
from reticent.data.likes import RatingScale
from reticent.errors import DataError, OptionError
from reticent.models.links import Links
from reticent.models.methods.base import MAX_RANK, Floats, Method, Places
from reticent.models.parts import Part
from reticent.models.recipes import places_for
from reticent.models.sums import Learned
from reticent.privacy.curator import Curator
from reticent.privacy.obfuscation import Substitute

if TYPE_CHECKING:
    from reticent.data.graph import Graph
    from reticent.data.interactions import Interactions

Rank = Annotated[int, Meta(ge=1, le=MAX_RANK)]
Rounds = Annotated[int, Meta(ge=1, le=10_000)]
Count = Annotated[int, Meta(ge=1, le=1_000_000)]
Amount = Annotated[float, Meta(ge=0, le=1e6)]
Positive = Annotated[float, Meta(ge=1e-3, le=1e6)]
Share = Annotated[float, Meta(ge=0, le=1)]

_MAX_RATING = 1e6
_USUAL_RATE = 0.5


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What may follow a model's name, as in `knn:neighbours=20`."""


class Exposed(Settings, frozen=True):
    """For a model with no guarantee, readers can first replace some of their ratings."""

    obfuscate: Substitute | None = None
    rate: Share = _USUAL_RATE
    only: Literal["extreme", "moderate"] | None = None

    def __post_init__(self) -> None:
        if self.obfuscate is None and (self.only or self.rate != _USUAL_RATE):
            raise OptionError("rate and only go with obfuscate")


@dataclass(frozen=True, repr=False)
class SummedLesson:
    """For a private method, which sees readers only through sums, and so can learn from a log of any size."""

    ids: pl.Series
    liked: Readers
    ratings: Readers | None
    scale: RatingScale | None
    curator: Curator
    in_full: Callable[[], Lesson]
    """For a build with no guarantee, on one machine."""

    @property
    def size(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, repr=False)
class Lesson:
    ids: pl.Series
    """Of the items, which the histories number."""
    log: Interactions
    """With its ratings held to the scale, as they were before any obfuscation."""
    places: Places
    """Among `ids`, of the log's items."""
    seen: Histories
    ratings: Histories | None
    """For the same readers, if the log has a column of ratings."""
    scale: RatingScale | None
    curator: Curator
    graph: Graph | None = None

    @property
    def size(self) -> int:
        return len(self.ids)

    @property
    def liked(self) -> Histories:
        return self.seen.liked()

    @property
    def rated(self) -> Histories:
        """For a method that cannot do without."""
        assert self.ratings is not None
        return self.ratings

    @property
    def ends(self) -> Floats:
        """The lowest and highest rating given, which only a model with no guarantee may know."""
        assert self.log.ratings is not None
        ends = np.array([np.nanmin(self.log.ratings), np.nanmax(self.log.ratings)], np.float32)
        if np.abs(ends).max() > _MAX_RATING:
            raise DataError(f"A rating lies beyond ±{_MAX_RATING:,.0f}. Check --rating.")
        return ends

    def head(self, histories: Histories, most: int) -> tuple[Places, Histories]:
        """The items with most entries, and the histories with just those, as columns."""
        counts = np.bincount(histories.items, minlength=self.size)
        items = np.argsort(-counts, kind="stable")[: min(most, int(np.count_nonzero(counts)))]
        return items.astype(np.int32), histories.renumber(places_for(items, self.size))

    def exposing(self, *methods: Method, counts: NDArray[np.floating] | None = None) -> Learned:
        """A model of every item. Popularity is the exact count of likes, unless other counts are given."""
        exact = np.bincount(self.liked.items, minlength=self.size) if counts is None else counts
        order = np.argsort(-exact, kind="stable")
        readers = int(np.count_nonzero(self.seen.lengths))
        return Learned(order, exact[order].astype(np.float64), Links.none(), readers, as_parts(*methods))


def as_parts(*methods: Method) -> dict[str, Part]:
    """By their fields of `Contents`."""
    return {method.FIELD: method for method in methods}
