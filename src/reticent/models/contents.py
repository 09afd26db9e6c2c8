"""Everything that a model consists of. In a private model all of it is public or noised."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reticent.data.details import Details
from reticent.data.likes import RatingScale
from reticent.models.links import Links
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
    details: Details = Details()  # noqa: RUF009 (frozen)
    popularity: NDArray[np.float32]
    links: Links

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
        """What to call each learned item in a reason."""
        return [(self.titles and self.titles[number]) or self.items[number] for number in range(len(self.links))]
