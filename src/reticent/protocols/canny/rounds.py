"""One sum, from the site's request to the total that a trustee is willing to open."""

from functools import cached_property
from typing import Annotated

from msgspec import Meta, Struct

from reticent.errors import MessageError
from reticent.privacy.curator import WHOLE_BUDGET
from reticent.protocols.canny import bounds, group
from reticent.protocols.canny.bounds import Bounds, Equation, Sealed
from reticent.protocols.canny.committee import Committee, trustee_name
from reticent.protocols.canny.elgamal import COLUMNS, Ciphertext
from reticent.protocols.canny.noise import Noise
from reticent.protocols.canny.queries import Query
from reticent.protocols.faults import Fault, blaming, read

_CHECKED_AT_ONCE = 32
_FALSE_PROOF = "it is not proved to be in bounds"


class Request(Struct, frozen=True):
    key: bytes
    query: Query
    spent: Annotated[int, Meta(ge=0)]
    share: Annotated[int, Meta(ge=1)]
    """The round uses the budget from `spent` to `spent + share` per cent, and no trustee signs for any of it twice."""

    def __post_init__(self) -> None:
        if self.spent + self.share > WHOLE_BUDGET:
            raise ValueError("That is more than the whole budget.")


class Entry(Struct, frozen=True, array_like=True):
    """What the site passes on to each trustee: a reader's contribution by name, or a trustee's noise by number."""

    sender: str | int
    body: bytes


class Tally(Struct, frozen=True):
    total: bytes
    readers: int
    draws: int
    """Of noise."""
    faults: list[Fault]


class Round:
    """What follows from a request."""

    def __init__(self, committee: Committee, packed: bytes) -> None:
        self.committee, self.request = committee, read(packed, Request)
        self.key, self.bounds = group.read_points(self.request.key, COLUMNS), self.request.query.bounds
        self._id = committee.context("round", packed)

    @cached_property
    def noise(self) -> Noise:
        return Noise.of(self.committee, self.request.share, self.bounds)

    def context(self, *parts: object) -> tuple[object, ...]:
        return (self._id, *parts)


class Adder:
    """A trustee's own sum of all that it has found to be in bounds. It takes nobody's word for that."""

    def __init__(self, current: Round) -> None:
        self._round = current
        self._faults: list[Fault] = []
        self._heard: set[str | int] = set()
        self._unchecked: list[tuple[str | int, Ciphertext, list[Equation]]] = []
        self._of_readers = self._of_noise = Ciphertext.of_nothing(current.bounds.length)
        self._readers = self._draws = 0

    def add(self, entry: Entry) -> None:
        sender, current = entry.sender, self._round
        with blaming(*_named(sender), self._faults):
            if sender in self._heard:
                raise MessageError("it is a second one")
            self._heard.add(sender)
            body, limits = self._unwrapped(entry)
            self._unchecked.append(
                (sender, *bounds.read(read(body, Sealed), limits, current.key, current.context("sealed", sender)))
            )
        if len(self._unchecked) == _CHECKED_AT_ONCE:
            self._check()

    def tally(self) -> Tally:
        self._check()
        total = self._of_readers.times(self._round.noise.gain) + self._of_noise
        return Tally(bytes(total), self._readers, self._draws, self._faults)

    def _unwrapped(self, entry: Entry) -> tuple[bytes, Bounds]:
        """Noise is signed, or the site could put its own in the place of the honest trustees'."""
        current = self._round
        if isinstance(entry.sender, str):
            return entry.body, current.bounds
        if not current.noise.scale:
            raise MessageError("noise is off")
        return current.committee.verified(entry.sender, current.context("noise"), entry.body), current.noise.bounds

    def _check(self) -> None:
        all_hold = bounds.hold(equation for *_, equations in self._unchecked for equation in equations)
        for sender, ciphertext, equations in self._unchecked:
            if not (all_hold or bounds.hold(equations)):
                self._faults.append(Fault(*_named(sender), _FALSE_PROOF))
            elif isinstance(sender, str):
                self._of_readers, self._readers = self._of_readers + ciphertext, self._readers + 1
            else:
                self._of_noise, self._draws = self._of_noise + ciphertext, self._draws + 1
        self._unchecked.clear()


def _named(sender: str | int) -> tuple[str, str]:
    return (sender, "contribution") if isinstance(sender, str) else (trustee_name(sender), "noise")
