"""DailyLearner (Billsus and Pazzani, "User Modeling for Adaptive News Access", 2000), in outline.

Short term: of the last 100 stories, those whose cosine c with an item is above 0.3 vote on it with their ratings r,

    score = Σ c·r / Σ c

and one above 0.9 marks it as already known, which leaves a tenth of the score. Long term, where no story votes: the
chance of a like by Bernoulli naive Bayes on the words of the whole history, if three of the item's words support the
winning class. Otherwise the score is 0.3.

Two things are added for histories with no dislikes. Both classes of naive Bayes start from the catalogue's word
frequencies, so that an empty class stands for any story. And likeness to the whole history settles unanimous votes.
"""

import numpy as np
from numpy.typing import NDArray

from reticent.models.content import UNRATED, Content, by_likeness, ratings
from reticent.models.features import Embeddings, Features, Words
from reticent.models.neighbours import SHORT_TERM, Query
from reticent.models.ranking import Scores

_VOTES_ABOVE, _KNOWN_ABOVE, _KNOWN_FACTOR = 0.3, 0.9, 0.1
_SUPPORTING_WORDS = 3
_PRIOR_STORIES = 10
_INFORMATIVE = 0.3  # the least change in the logarithm of the odds that a word must make
_TIE_BREAK = 0.01


class DailyLearner:
    def __init__(self, features: Features, items: int) -> None:
        self._features, self._items, self._content = features, items, Content(features, items)
        self._words = _presence(features)
        uses = self._words.profiles(np.arange(items)[None], np.ones((1, items), np.float32))
        self._frequencies = (uses + 0.5) / (items + 1)

    def cost(self, length: int) -> int:
        return self._content.cost(length) * max(min(length, SHORT_TERM), 1)

    def __call__(self, query: Query, popularity_weight: float) -> Scores:
        items, strengths = _short_term(query)
        distinct, places = np.unique(items, return_inverse=True)
        cosines = self._features.cosines(distinct) if items.size else np.zeros((0, self._items), np.float32)
        votes = (cosines * (cosines > _VOTES_ABOVE))[places.reshape(items.shape)]
        turnout = votes.sum(axis=1)
        scores = np.divide(
            (ratings(strengths)[:, None] @ votes)[:, 0], turnout, out=self._long_term(query), where=turnout > 0
        )
        scores += _TIE_BREAK * (self._content(query, popularity_weight).values - scores)
        scores[votes.max(axis=1, initial=0) > _KNOWN_ABOVE] *= _KNOWN_FACTOR
        return by_likeness(self._features, query, scores, above=UNRATED * (1 - _TIE_BREAK) + 1e-6)

    def _long_term(self, query: Query) -> NDArray[np.float32]:
        liked, unliked = (self._chances(query.items, each) for each in (query.strengths > 0, query.strengths == 0))
        if_absent = np.log1p(-liked) - np.log1p(-unliked)
        evidence = np.log(liked / unliked)
        is_informative = np.abs(evidence) > _INFORMATIVE
        odds = self._words.match((evidence - if_absent) * is_informative)
        odds += (if_absent * is_informative).sum(axis=1, keepdims=True)
        in_favour, against = (
            self._words.match((side * evidence > _INFORMATIVE).astype(np.float32)) for side in (1, -1)
        )
        is_supported = np.where(odds > 0, in_favour, against) >= _SUPPORTING_WORDS
        return np.where(is_supported, (1 + np.tanh(odds / 2)) / 2, np.float32(UNRATED))

    def _chances(self, items: NDArray[np.intp], in_class: NDArray[np.bool_]) -> NDArray[np.float32]:
        """That a story of the class has each word."""
        uses = self._words.profiles(items, in_class.astype(np.float32)) + _PRIOR_STORIES * self._frequencies
        chances = uses / (in_class.sum(axis=1, keepdims=True) + _PRIOR_STORIES)
        return np.asarray(np.minimum(chances, 1 - 1e-6), np.float32)  # a file may list one word twice for a story


def _short_term(query: Query) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The latest stories. As far as the query does not tell their order, the first of the others stand in."""
    latest = query.items[:, :0] if query.latest is None else query.latest
    is_older = (query.items[..., None] != latest[:, None]).all(axis=-1)
    kept = np.argsort(is_older, axis=1, kind="stable")[:, :SHORT_TERM]
    return np.take_along_axis(query.items, kept, 1), np.take_along_axis(query.strengths, kept, 1)


def _presence(features: Features) -> Words:
    """Each word that an item has, with a weight of 1. An embedding's words are the axes on which it is positive."""
    if isinstance(features, Embeddings):
        terms, amounts = np.indices(features.vectors.shape, np.uint16)[1], features.vectors > 0
    else:
        assert isinstance(features, Words)
        terms, amounts = features.terms, features.weights > 0
    return Words(terms, amounts * np.uint8(255))
