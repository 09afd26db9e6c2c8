"""The neighbourhood models and association rules: their settings, and what each keeps of a log."""

from typing import ClassVar

import numpy as np

from reticent.errors import OptionError
from reticent.models.methods.base import Method
from reticent.models.methods.lesson import Amount, Count, Exposed, Lesson
from reticent.models.methods.neighbourhood import SIMILARITIES, Centre, Neighbourhood, Rule, Similarity
from reticent.models.methods.partners import MAX_NEIGHBOURS, Partners, Peers
from reticent.models.sums import Learned

_CONFIDENCE = len(SIMILARITIES)
_RULES_PER_ITEM = 100
LISTING_NEIGHBOURS = {False: 100, True: 200}  # by whether they are readers


class ItemKnn(Exposed, frozen=True):
    BY_READER: ClassVar = False
    similarity: Similarity = "baseline"
    neighbours: Count | None = None
    centre: Centre = "baseline"
    shrinkage: Amount = 100.0
    damping: Amount = 0.2
    negatives: bool = False

    def __post_init__(self) -> None:
        Exposed.__post_init__(self)
        if self.centre == "co-rated" and not (self.BY_READER and self.similarity == "pearson"):
            raise OptionError("centre=co-rated is for neighbourhoods of readers, with similarity=pearson")


class UserKnn(ItemKnn, frozen=True):
    BY_READER: ClassVar = True


class GroupLens(UserKnn, frozen=True):
    similarity: Similarity = "pearson"
    centre: Centre = "mean"
    shrinkage: Amount = 0.0
    damping: Amount = 0.0
    negatives: bool = True


def neighbours(lesson: Lesson, settings: ItemKnn) -> Learned:
    by_reader, measure = settings.BY_READER, SIMILARITIES.index(settings.similarity)
    items, liked = lesson.head(lesson.liked, lesson.size)
    most = min(settings.neighbours or LISTING_NEIGHBOURS[by_reader], MAX_NEIGHBOURS)
    methods: list[Method] = []
    if by_reader:
        liked = liked.occupied()
        methods.append(Peers(items, np.array([measure, most], np.int32), liked.starts.astype(np.int32), liked.items))
    else:
        methods.append(Partners.of(items, liked, measure, most, 1, by_greatest=False))
    if lesson.ratings is not None:
        items, ratings = lesson.head(lesson.ratings, lesson.size)
        ratings = ratings.occupied()
        voters = settings.neighbours or (len(ratings) if settings.negatives else 40)
        choices = settings.similarity, settings.centre, voters, settings.negatives, settings.shrinkage, settings.damping
        arrays = ratings.starts.astype(np.int32), ratings.items, ratings.strengths
        methods.append(Neighbourhood(items, lesson.ends, Rule(by_reader, *choices).packed(), *arrays))
    return lesson.exposing(*methods)


class Rules(Exposed, frozen=True):
    support: Count = 3
    """The fewest readers who liked both items."""


def association_rules(lesson: Lesson, settings: Rules) -> Learned:
    """Rules i ⇒ j, of which a history's most confident decides (Sarwar et al., "Analysis of Recommendation Algorithms
    for E-Commerce", 2000)."""
    items, liked = lesson.head(lesson.liked, lesson.size)
    return lesson.exposing(Partners.of(items, liked, _CONFIDENCE, _RULES_PER_ITEM, settings.support, by_greatest=True))
