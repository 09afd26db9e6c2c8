"""The ratings on which a protocol is tried: some readers and items of a log, with a fifth of the ratings hidden."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale
from reticent.data.ratings import on_scale, rated
from reticent.errors import DataError, OptionError
from reticent.evaluation.splits import Part
from reticent.models.methods.base import means_of
from reticent.protocols.options import Options


class Size(NamedTuple):
    readers: int
    items: int


@dataclass(frozen=True, repr=False, eq=False)
class Trial:
    known: Histories
    hidden: Histories
    """For the same readers. Items are numbered from the most rated down."""
    item_ids: pl.Series
    scale: RatingScale
    notes: tuple[str, ...]

    @classmethod
    def of(cls, log: Interactions, options: Options, usual: Size, most: Size) -> Trial:
        """The most rated items stand for a public catalogue, and readers are drawn among those who rated any."""
        for name, limit in most._asdict().items():
            if (getattr(options, name) or 0) > limit:
                raise OptionError(f"This protocol is limited to {limit:,} {name}, so --{name} cannot be more.")
        scale = RatingScale.given(options.rating_scale)
        ratings, rng = rated(on_scale(log, scale)), np.random.default_rng(options.seed)
        if not len(ratings.items):
            raise DataError("This protocol needs ratings, and the log has none. Name their column with --rating.")
        if scale is None and not np.ptp(ratings.strengths):
            raise DataError("All ratings are the same. Give their scale with --rating-scale.")
        scale = scale or RatingScale(float(ratings.strengths.min()), float(ratings.strengths.max()))
        counts = np.bincount(ratings.items)
        items = np.argsort(-counts, kind="stable")[: min(options.items or usual.items, np.count_nonzero(counts))]
        places = np.full(len(log.item_ids), -1, np.int32)
        places[items] = np.arange(len(items))
        kept = ratings.renumber(places).occupied()
        kept = kept.readers(np.sort(rng.permutation(len(kept))[: options.readers or usual.readers]))
        order = np.argsort(kept.keys())
        kept = Histories(kept.starts, kept.items[order], kept.strengths[order])
        is_hidden = Part(0, 5).among(len(kept.items), rng)
        if len(kept) < 2 or len(items) < 2 or is_hidden.all():
            raise DataError("A protocol takes at least two readers and two items with ratings.")
        everyone, everything = np.count_nonzero(ratings.lengths), np.count_nonzero(counts)
        notes = (
            f"This run took {len(kept):,} of {everyone:,} readers, at random, and the {len(items):,} most rated of "
            f"{everything:,} items. --readers and --items change that, up to {most.readers:,} and {most.items:,}.",
        ) * bool(len(kept) < everyone or len(items) < everything)
        return cls(kept.where(~is_hidden), kept.where(is_hidden), log.item_ids.gather(items), scale, notes)

    @property
    def items(self) -> int:
        return len(self.item_ids)

    @property
    def sizes(self) -> dict[str, int]:
        ratings = {"ratings": len(self.known.items), "hidden_ratings": len(self.hidden.items)}
        return {"readers": len(self.known), "items": self.items} | ratings

    @cached_property
    def table(self) -> NDArray[np.float64]:
        """The known ratings, with a row for each reader and NaN in the gaps."""
        table = np.full((len(self.known), self.items), np.nan)
        table[self.known.owners, self.known.items] = self.known.strengths
        return table

    def asking(self, queries: int | None, seed: int) -> Trial:
        """With the hidden ratings of only so many readers, who are the ones to ask for predictions."""
        askers = np.random.default_rng(seed).permutation(np.flatnonzero(self.hidden.lengths))[:queries]
        return replace(self, hidden=self.hidden.where(np.isin(self.hidden.owners, askers)))

    @property
    def ends(self) -> NDArray[np.float32]:
        return np.array([self.scale.low, self.scale.high], np.float32)

    def own_means(self) -> NDArray[np.float32]:
        """For each hidden rating, the mean of its reader's known ones: a prediction that takes no protocol."""
        return self.hidden.spread(means_of(self.known, self.scale.middle))

    def wanted(self, reader: int) -> NDArray[np.int32]:
        return self.hidden.items[self.hidden.starts[reader] : self.hidden.starts[reader + 1]]

    def errors(self, predictions: NDArray[Any], prefix: str = "") -> dict[str, float]:
        """Of one prediction for each hidden rating, held to the scale."""
        misses = np.clip(predictions, self.scale.low, self.scale.high).astype(np.float64) - self.hidden.strengths
        return {f"{prefix}mae": float(np.abs(misses).mean()), f"{prefix}rmse": float(np.sqrt((misses**2).mean()))}


def deviations_of(ratings: NDArray[Any]) -> NDArray[np.float32]:
    """A row of `Trial.table` less its mean."""
    return np.asarray(ratings - np.nansum(ratings) / max(np.count_nonzero(~np.isnan(ratings)), 1), np.float32)
