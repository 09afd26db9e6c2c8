"""What a catalogue says of its items besides their titles, categories and text. All of it is published."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, repr=False, kw_only=True)
class Details:
    """Each column has an entry for every item, or is `None` if no item has one. A missing text is empty."""

    tags: list[tuple[str, ...]] | None = None
    """Keywords and named entities."""
    publishers: list[str] | None = None
    addresses: list[str] | None = None
    """Empty where the id is the address."""
    pictures: list[str] | None = None
    languages: list[str] | None = None
    published: list[int | None] | None = None
    """In Unix seconds, as is `expires`."""
    expires: list[int | None] | None = None
    prices: list[float | None] | None = None
    stock: list[int | None] | None = None
    """0 is sold out."""
    aliases: list[tuple[str, ...]] | None = None
    """The ids of the duplicates that were merged into each item. None of them is an item's id, or stands twice."""

    def other_names(self) -> dict[str, int]:
        """The place of the item that each alias stands for, and each address that only one item has."""
        uses = Counter(self.addresses or ())
        places = {
            address: place for place, address in enumerate(self.addresses or ()) if address and uses[address] == 1
        }
        return places | {alias: place for place, aliases in enumerate(self.aliases or ()) for alias in aliases}

    def take(self, places: Sequence[int]) -> Details:
        return Details(**{name: column and [column[place] for place in places] for name, column in vars(self).items()})
