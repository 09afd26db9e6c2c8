"""Friend suggestions by the number of friends in common, with noise (Machanavajjhala, Korolova and Das Sarma,
"Personalized Social Recommendations: Accurate or Private?", 2011).

A link between two other people changes one candidate's number by 1. So with Laplace noise of scale 1/ε the whole list
is ε-private for that link. With Gumbel noise, which is the exponential mechanism, each place in the list costs ε. Only
the order is given out. The noise is a keyed hash of the request, so that asking again shows nothing new.
"""

import hashlib
import secrets
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.ids import places_among
from reticent.models.methods.base import Floats, Method, Places, are_rows, stored_rows
from reticent.models.methods.lesson import Lesson, Positive, Settings
from reticent.models.ranking import EXCLUDED
from reticent.models.sums import Learned

_KEY_BYTES = 32


class Suggestions(Settings, frozen=True):
    epsilon: Positive = 1.0
    noise: Literal["laplace", "gumbel"] = "laplace"


@dataclass(frozen=True, repr=False, eq=False)
class Friends(Method):
    """Its items are people, in the order of `Contents.people`."""

    NAME: ClassVar = "friends"
    TYPES: ClassVar = Method.TYPES | {"rule": "<f4", "starts": "<i4", "friends": "<i4", "key": "u1"}
    rule: Floats
    """ε, and whether the noise is Gumbel's."""
    starts: Places
    friends: Places
    key: NDArray[np.uint8]

    @property
    def people(self) -> int:
        return len(self.items)

    def is_well_formed(self) -> bool:
        is_sized = self.rule.shape == (2,) and self.rule[0] > 0 and len(self.starts) == len(self.items) + 1
        return bool(is_sized) and are_rows(self.starts, self.friends, len(self.items))

    def scores(self, seen: Histories, popularity: Floats, people: Places) -> Floats:
        """One over the place. Someone who is known is never offered themselves, or a friend in the graph."""
        scores = np.empty((len(seen), len(self.items)), np.float32)
        for row, person in enumerate(people.tolist()):
            known = self._graph.readers(np.array([person])).items
            own = np.union1d(seen.between(row, row + 1).liked().items, known)
            shared = np.bincount(self._graph.readers(own).items, minlength=len(self.items)).astype(np.float64)
            shared[[*own, person] if person >= 0 else own] = -np.inf
            order = np.argsort(-(shared + self._noise(own.astype("<i4").tobytes()) / self.rule[0]), kind="stable")
            scores[row, order] = 1 / np.arange(1, len(order) + 1)
            scores[row, [*known, person] if person >= 0 else []] = EXCLUDED
        return scores

    def affinity(self, own: Places, chosen: Places) -> Floats:
        """To name a friend in common would give the link away."""
        return np.zeros((*chosen.shape, own.shape[1]), np.float32)

    def _noise(self, request: bytes) -> NDArray[Any]:
        words = np.frombuffer(hashlib.shake_256(self.key.tobytes() + request).digest(8 * len(self.items)), "<u8")
        exponential = -np.log(((words >> np.uint64(12)) + 0.5) / 2**52)
        return np.asarray(
            -np.log(exponential) if self.rule[1] else np.where(words & np.uint64(1), exponential, -exponential)
        )

    @cached_property
    def _graph(self) -> Histories:
        return stored_rows(self.starts, self.friends)


def friend_suggestions(lesson: Lesson, settings: Suggestions) -> Learned:
    """Popularity is left at 0, since it would show how many friends each has."""
    graph = lesson.liked.readers(places_among(lesson.ids, lesson.log.user_ids))
    rule = np.array([settings.epsilon, settings.noise == "gumbel"], np.float32)
    key = np.frombuffer(secrets.token_bytes(_KEY_BYTES), np.uint8)
    friends = Friends(np.arange(lesson.size, dtype=np.int32), rule, graph.starts.astype(np.int32), graph.items, key)
    return replace(lesson.exposing(friends, counts=np.zeros(lesson.size)), people=lesson.ids.to_list())
