"""Everything that a model consists of. In a private model all of it is public or noised."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reticent.data.likes import RatingScale
from reticent.models.links import Links
from reticent.models.ranking import NOTHING
from reticent.privacy.accounting import Guarantee


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Contents:
    name: str
    """Of the recipe, as given to --model."""
    guarantee: Guarantee | None
    epochs: int = 1
    """How many separately noised releases are folded in."""
    from_catalog: bool
    readers: int | None
    """A noisy estimate, if the recipe made one."""
    rating_scale: RatingScale | None
    items: list[str]
    """The learned items, as many as `links` has, then the others by falling popularity."""
    titles: list[str] | None
    categories: list[tuple[str, ...]] | None
    popularity: NDArray[np.float32]
    links: Links

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each item's place in `items`."""
        return {item: number for number, item in enumerate(self.items)}

    def reason(self, cause: int, relation: str = "because you read") -> str:
        if cause == NOTHING:
            return "popular"
        return f"{relation} {(self.titles and self.titles[cause]) or self.items[cause]}"
