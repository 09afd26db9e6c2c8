"""What a reader has said about their lists. It is stored with the profile, under its class's name."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from reticent.device.events import number
from reticent.device.steering.terms import term
from reticent.errors import OptionError
from reticent.models.request import id_texts

MOST_TERMS = 200
STRONGEST = 5
"""A facet's value runs from minus this to this."""

_LISTS = ("interests", "publishers", "avoid", "about")


@dataclass(frozen=True, kw_only=True, repr=False)
class Steering:
    diversity: float = 0
    """From 0 to 1: how much it counts against an item that it is like one above it."""
    exploration: float = 0
    """The share of places that go to something else than the reader would have got."""
    time_of_day: bool = False
    """Whether reads made at a like hour count for more."""
    place: str | None = None
    interests: frozenset[str] = frozenset()
    """Words of titles, categories or tags, as are `place` and `avoid`."""
    publishers: frozenset[str] = frozenset()
    avoid: frozenset[str] = frozenset()
    min_price: float | None = None
    max_price: float | None = None
    about: frozenset[str] = frozenset()
    """How the reader describes themselves, in words that trigger the site's stereotypes."""
    answers: dict[str, float] = field(default_factory=dict)
    """The reader's own value for a facet, in place of the stereotypes'."""

    def __post_init__(self) -> None:
        if not isinstance(self.time_of_day, bool):
            raise OptionError("time_of_day must be True or False.")
        if not isinstance(self.answers, Mapping):
            raise OptionError(f"answers must map facets to numbers from {-STRONGEST} to {STRONGEST}.")
        clean: dict[str, Any] = {
            name: number(name, getattr(self, name), high=1) for name in ("diversity", "exploration")
        }
        for name in ("min_price", "max_price"):
            clean[name] = None if (price := getattr(self, name)) is None else number(name, price)
        for name in _LISTS:
            texts = () if (given := getattr(self, name)) is None else id_texts(given)
            clean[name] = frozenset(term(text, name) for text in texts if text)
        clean["answers"] = {
            term(facet, "answers"): number("An answer", value, -STRONGEST, STRONGEST)
            for facet, value in self.answers.items()
        }
        clean["place"] = None if self.place in (None, "") else term(self.place, "place")
        for name, value in clean.items():
            if isinstance(value, frozenset | dict) and len(value) > MOST_TERMS:
                raise OptionError(f"{name} may have at most {MOST_TERMS} entries.")
            object.__setattr__(self, name, value)
        if self.max_price is not None and (self.min_price or 0) > self.max_price:
            raise OptionError("min_price must not be above max_price.")

    @property
    def reorders(self) -> bool:
        """Whether anything is set that the model cannot do itself."""
        return self is not UNSTEERED and replace(self, time_of_day=False) != UNSTEERED

    def changed(self, **changes: Any) -> Steering:
        if unknown := sorted(changes.keys() - vars(self).keys()):
            raise OptionError(f"There is no setting {unknown[0]}. There are {', '.join(vars(self))}.")
        return replace(self, **changes)

    def merged(self, other: Steering) -> Steering:
        """Lists are joined. Of the rest, `other` fills in only what is not set here."""
        taken = {
            each.name: getattr(other, each.name) for each in fields(self) if getattr(self, each.name) == each.default
        }
        if self.min_price is not None or self.max_price is not None:  # half of each range may make none
            taken |= {"min_price": self.min_price, "max_price": self.max_price}
        taken |= {name: getattr(self, name) | getattr(other, name) for name in _LISTS}
        return replace(self, **taken, answers=other.answers | self.answers)


UNSTEERED = Steering()
