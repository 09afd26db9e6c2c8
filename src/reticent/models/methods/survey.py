"""The rounds that the private rivals begin with: the readers, the counts of their items, and which items to model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Readers
from reticent.errors import DataError
from reticent.models.contents import rounded
from reticent.models.counts import Audience, NoisyCounts, census
from reticent.models.links import Links
from reticent.models.methods.base import Method
from reticent.models.methods.factors import Factors
from reticent.models.methods.lesson import SummedLesson, as_parts
from reticent.models.methods.moments import Moments
from reticent.models.methods.offsets import READER_OFFSET, Head
from reticent.models.recipes import CENSUS_SHARE, Past, Tally, first_count_share
from reticent.models.sums import Learned, ranked
from reticent.privacy.curator import Curator

_COUNT_SHARES = (12, 70)
_SIGMAS_FOR_OFFSETS = 14


@dataclass(frozen=True, repr=False)
class Survey:
    curator: Curator
    audience: Audience
    counts: NoisyCounts
    head: Head
    measured: Moments | None

    @classmethod
    def of_likes(cls, lesson: SummedLesson) -> Survey:
        return cls._of(lesson.liked, lesson, None)

    @classmethod
    def of_ratings(cls, lesson: SummedLesson) -> Survey:
        if lesson.scale is None:
            raise DataError("The ratings fit no usual scale. Give their ends with --rating-scale.")
        ratings = lesson.ratings
        assert ratings is not None
        return cls._of(ratings, lesson, Moments.measure(ratings, lesson.scale, lesson.curator))

    @classmethod
    def _of(cls, readers: Readers, lesson: SummedLesson, moments: Moments | None) -> Survey:
        curator = lesson.curator
        audience = Audience.from_census(curator.release(readers.total(census), CENSUS_SHARE))
        share = int(np.clip(first_count_share(audience, curator), *_COUNT_SHARES))
        counts = Tally(readers, lesson.size, curator, share, Past()).counts
        return cls(
            curator, audience, counts, Head.of(readers, lesson.size, counts, curator.sigma(curator.remaining)), moments
        )

    @property
    def moments(self) -> Moments:
        assert self.measured
        return self.measured

    @property
    def sigma(self) -> float:
        """Of a release with all that is left."""
        return self.curator.sigma(self.curator.remaining)

    @property
    def share_beyond_offsets(self) -> int:
        """The percentage of what is left that the items' offsets can spare."""
        spare = 1 - _SIGMAS_FOR_OFFSETS * self.sigma / max(self.head.typical_count, 1e-9)
        return round(100 * min(spare, 0.85)) if spare > 0.3 else 0

    def paired(self, most: int, sigmas: float = 1) -> Head:
        """The items whose rows of so many cells can show through the noise."""
        counts = self.head.counts[:most]
        return self.head.first(
            int(np.count_nonzero(counts > sigmas * self.sigma * np.arange(1, len(counts) + 1) ** 0.5))
        )

    def factors(self, offsets: NDArray[Any], loadings: NDArray[Any]) -> Factors:
        """`loadings` are those of the first items."""
        padded = np.pad(loadings, ((0, len(offsets) - len(loadings)), (0, 0)))
        table = np.column_stack([self.moments.mean + offsets, np.full(len(offsets), READER_OFFSET), padded])
        return Factors.of(self.head.items, self.moments.ends, [rounded(table)])

    def learned(self, *methods: Method) -> Learned:
        return Learned(*ranked(self.counts), Links.none(), round(self.audience.readers), as_parts(*methods))
