"""The influence limiter (Resnick and Sami, "The Influence Limiter: Provably Manipulation-Resistant Recommender
Systems", 2007). For each reader, every rater must earn their influence by having been right about that reader.

An item's raters are taken in the order in which they rated. After each, the base recommender's chance of a like is q,
and with the rater's reputation R the limited one becomes p' = p + min(1, R)·(q − p). Once the reader's own verdict y is
known, R grows by min(1, R)·((y − p)² − (y − q)²). That never takes it below 0, so n fakes can cost the reader at most n
times the starting reputation in squared error.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from reticent.compiled import vectorised
from reticent.data.histories import Histories
from reticent.data.ratings import rated
from reticent.models.methods.base import Floats, Places, Predictor, are_rows, means_of, stored_rows
from reticent.models.methods.lesson import Exposed, Lesson
from reticent.models.sums import Learned

_PRIOR_VOTES = 4.0  # with which the base recommender starts, at the reader's own share of likes


class Limiter(Exposed, frozen=True):
    reputation: Annotated[float, Meta(gt=0, le=1e6)] = 0.001
    """Every rater's, at first."""


@vectorised
def limited(chance: float, proposed: float, reputation: float, verdict: float) -> tuple[float, float]:
    """One rater's step: the new chance, and their reputation should this be the verdict."""
    influence = min(1.0, reputation)
    gain = (verdict - chance) ** 2 - (verdict - proposed) ** 2
    return chance + influence * (proposed - chance), reputation + influence * gain


@vectorised
def _chance(
    raters: NDArray[Any], likes: NDArray[Any], usual: float, reputations: NDArray[Any], verdict: float
) -> float:
    """With a verdict of 0 or 1, the reputations learn from it. The base recommender is the share of likes so far."""
    chance, in_favour = usual, usual * _PRIOR_VOTES
    for turn in range(len(raters)):
        in_favour += likes[turn]
        chance, earned = limited(chance, in_favour / (turn + 1 + _PRIOR_VOTES), reputations[raters[turn]], verdict)
        if verdict >= 0:
            reputations[raters[turn]] = earned
    return chance


@vectorised
def _chances(
    votes: Any, raters: int, start: float, own: NDArray[Any], verdicts: NDArray[Any], usual: float, asked: NDArray[Any]
) -> NDArray[Any]:
    (starts, who, likes), reputations, chances = votes, np.full(raters, start), np.empty(len(own) + len(asked))
    for turn, item in enumerate(np.concatenate((own, asked))):
        first, last = starts[item], starts[item + 1]
        chances[turn] = _chance(
            who[first:last], likes[first:last], usual, reputations, verdicts[turn] if turn < len(own) else -1.0
        )
    return chances[len(own) :]


@dataclass(frozen=True, repr=False, eq=False)
class Limited(Predictor):
    """A rating is that far from the reader's mean dislike to their mean like."""

    NAME: ClassVar = "limited"
    TYPES: ClassVar = Predictor.TYPES | {"rule": "<f4", "starts": "<i4", "raters": "<i4", "likes": "<f4"}
    rule: Floats
    """The starting reputation, the rating that a like must pass, and everyone's mean dislike and like."""
    starts: Places
    raters: Places
    likes: Floats
    """For each item and then none, its raters' verdicts in order."""

    def is_well_formed(self) -> bool:
        is_sized = self.rule.shape == (4,) and self.rule[0] > 0 and self.starts.shape == (len(self.items) + 2,)
        return (
            bool(is_sized)
            and are_rows(self.starts, self.raters, len(self.raters), self.likes)
            and bool(np.isin(self.likes, (0, 1)).all())
        )

    def predict(self, ratings: Histories, asked: Histories, people: Places) -> Floats:
        (start, middle, low, high), raters = self.rule.tolist(), int(self.raters.max(initial=0)) + 1
        is_like = ratings.strengths > middle
        lows, highs = means_of(ratings.where(~is_like), low, 1), means_of(ratings.where(is_like), high, 1)
        verdicts, chances = (
            replace(ratings, strengths=is_like.astype(np.float32)),
            np.empty(len(asked.items), np.float32),
        )
        usual = means_of(verdicts, float(self.likes.sum() / max(len(self.likes), 1)), _PRIOR_VOTES).tolist()
        for reader in np.flatnonzero(asked.lengths).tolist():
            own, some = verdicts.between(reader, reader + 1), slice(*asked.starts[reader : reader + 2])
            order = np.argsort(own.items)
            chances[some] = _chances(
                self._votes.arrays,
                raters,
                start,
                own.items[order],
                own.strengths[order],
                usual[reader],
                asked.items[some],
            )
        return np.asarray(asked.spread(lows) + chances * asked.spread(highs - lows))

    def predict_all(self, ratings: Histories) -> Floats:
        width, nobody = len(self.items) + 1, np.zeros(0, np.int32)
        items = np.tile(np.arange(width, dtype=np.int32), len(ratings))
        everything = Histories(np.arange(len(ratings) + 1) * width, items, np.zeros(len(items), np.float32))
        return self.predict(ratings, everything, nobody).reshape(len(ratings), width)

    def affinity(self, own: Places, chosen: Places) -> Floats:
        """It is raters who earn influence, and not the reader's items."""
        return np.zeros((*chosen.shape, own.shape[1]), np.float32)

    @cached_property
    def _votes(self) -> Histories:
        return stored_rows(self.starts, self.raters, self.likes)


def influence_limiter(lesson: Lesson, settings: Limiter) -> Learned:
    """Without times, the order is that of the rows. Items are numbered by their first rating, which is the order in
    which a reader's verdicts are taken."""
    log, ratings, ends = lesson.log, lesson.rated.occupied(), lesson.ends
    assert log.ratings is not None
    turns = np.argsort(np.argsort(np.zeros(len(log.users)) if log.times is None else log.times, kind="stable"))
    when = rated(replace(log, ratings=turns + 0 * log.ratings)).renumber(lesson.places).strengths
    in_turn = np.argsort(when, kind="stable")
    items = ratings.items[in_turn][np.sort(np.unique(ratings.items[in_turn], return_index=True)[1])]
    columns = np.zeros(lesson.size, np.int32)
    columns[items] = np.arange(len(items))
    order = in_turn[np.argsort(columns[ratings.items[in_turn]], kind="stable")]
    starts = np.searchsorted(columns[ratings.items[order]], np.arange(len(items) + 2)).astype(np.int32)
    middle = float(ratings.strengths.mean())
    is_like = ratings.strengths > middle
    means = [float(ratings.strengths[side].mean()) if side.any() else middle for side in (~is_like, is_like)]
    rule = np.array([max(settings.reputation, 1e-30), middle, *means], np.float32)
    return lesson.exposing(Limited(items, ends, rule, starts, ratings.owners[order], is_like[order].astype(np.float32)))
