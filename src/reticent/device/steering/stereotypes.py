"""Grundy's stereotypes (Rich, "User Modeling via Stereotypes", 1979): a first guess from a few words about oneself.

A facet's value is the mean of the active stereotypes' values, weighted by their confidence. Each verdict on an item
with that facet moves it a tenth of the way, and the reader's own answer overrides it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from reticent.device.events import Event
from reticent.device.steering.settings import STRONGEST, Steering
from reticent.device.steering.terms import about, term, words
from reticent.errors import OptionError
from reticent.models.contents import Contents

_LEARNING_RATE = 0.1
_VERDICT_STARS = {"favourite": 5, "dislike": 1}


class _Stereotype(Struct, frozen=True, forbid_unknown_fields=True):
    facets: dict[
        str, tuple[Annotated[float, Meta(ge=-STRONGEST, le=STRONGEST)], Annotated[float, Meta(gt=0, le=1)]]
    ] = {}
    """The value and the confidence of each."""
    triggers: list[str] = []
    parents: list[str] = []


class Trait(NamedTuple):
    value: float
    because: tuple[str, ...]
    """The stereotypes, surest first, and perhaps "your feedback"; or else "your answer"."""

    def __repr__(self) -> str:
        return f"Trait(value={self.value:.3g})"


class Traits(dict[str, Trait]):
    def __repr__(self) -> str:
        return f"Traits({len(self):,} facets)"


class Stereotypes:
    """A site's hierarchy, which is the same for all its readers."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        if not isinstance(data, Mapping):
            raise OptionError("stereotypes must map each name to its facets, triggers and parents.")
        self._all: dict[str, _Stereotype] = {}
        for name, entry in data.items():
            try:
                self._all[name] = stereotype = msgspec.convert(entry, _Stereotype)
                for text in (name, *stereotype.facets, *stereotype.triggers):
                    term(text, "its name, facets and triggers")
            except (msgspec.ValidationError, OptionError) as error:
                raise OptionError(f"The stereotype {name!r} cannot be used: {error}") from None
            if missing := [parent for parent in stereotype.parents if parent not in data]:
                raise OptionError(f"The stereotype {name!r} has the parent {missing[0]!r}, which is not defined.")

    def __len__(self) -> int:
        return len(self._all)

    def traits(self, steering: Steering, events: Sequence[Event], contents: Contents | None) -> Traits:
        votes = defaultdict(list)
        spelled: dict[str, str] = {}
        for name in self._active(steering.about):
            for facet, (value, confidence) in self._all[name].facets.items():
                votes[spelled.setdefault(words(facet), facet)].append((confidence, value, name))
        traits = Traits()
        for facet, cast in votes.items():
            mean = sum(confidence * value for confidence, value, _ in cast) / sum(vote[0] for vote in cast)
            guess = Trait(mean, tuple(name for *_, name in sorted(cast, reverse=True)))
            traits[facet] = _with_feedback(guess, facet, events, contents) if contents else guess
        for facet, value in steering.answers.items():
            traits[spelled.setdefault(words(facet), facet)] = Trait(value, ("your answer",))
        return traits

    def _active(self, description: Collection[str]) -> list[str]:
        """Those whose name or trigger the reader gave, and all above them."""
        said = set(map(words, description))
        active = [name for name, each in self._all.items() if said.intersection(map(words, (name, *each.triggers)))]
        for name in active:
            active.extend(parent for parent in self._all[name].parents if parent not in active)
        return active


def _with_feedback(guess: Trait, facet: str, events: Sequence[Event], contents: Contents) -> Trait:
    """It is worked out from the history each time, so that what is forgotten there is forgotten here."""
    verdicts = [event for event in events if event.kind != "visit" and event.item in contents.numbers]
    if not verdicts:
        return guess
    value, has_facet = guess.value, about(contents, facet)
    verdicts = [event for event in verdicts if has_facet[contents.numbers[event.item]]]
    for event in verdicts:
        stars = event.stars or _VERDICT_STARS[event.kind]
        value += _LEARNING_RATE * ((stars - 3) / 2 * STRONGEST - value)
    return Trait(value, (*guess.because, "your feedback")) if verdicts else guess
