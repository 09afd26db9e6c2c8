"""Precision, recall and F1 on accounts whose labels the method was not shown."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reticent.shilling.labels import UNKNOWN, Labels
from reticent.shilling.profiles import Floats, Mask, Places, Profiles

type Learner = Callable[[Labels], Floats]
"""From some labels to every account's chance of being fake."""

FOLDS = 5


class Accuracy(NamedTuple):
    """For the class of fakes."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, flagged: Mask, fake: Mask) -> Accuracy:
        right, alarms, fakes = (int(mask.sum()) for mask in (flagged & fake, flagged, fake))
        return cls(right / max(alarms, 1), right / max(fakes, 1), 2 * right / max(alarms + fakes, 1))


def deal(profiles: Profiles, labels: Labels, by: str, seed: int = 0) -> Places:
    """Each labelled account's fold, or −1. By accounts, each fold has its share of the fakes.

    By items, accounts with the same most popular item stay together, so that a fold is more like a new campaign.
    """
    order = profiles.neutral_order[np.random.default_rng(seed).permutation(len(profiles))]
    order, folds = order[labels[order] != UNKNOWN], np.full(len(profiles), -1)
    if by == "accounts":
        folds[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(order)) % FOLDS
        return folds
    ranks = np.lexsort([profiles.item_means, profiles.popularity]).argsort()
    tops = profiles.histories.reduce(np.maximum, ranks[profiles.items])[order]
    _, firsts, group_of, sizes = np.unique(tops, return_index=True, return_inverse=True, return_counts=True)
    starts = np.zeros_like(sizes)
    starts[firsts.argsort()] = np.cumsum(sizes[firsts.argsort()]) - sizes[firsts.argsort()]
    folds[order] = (starts * FOLDS // len(order))[group_of]
    return folds


def for_a_minority(learn: Learner) -> Learner:
    """People mostly check suspects, so fakes can outnumber the genuine among the labels. That must not make fake the
    likelier guess for everyone else: the odds are then those of a sample with as many of each."""

    def corrected(labels: Labels) -> Floats:
        chances, excess = learn(labels), max((labels == 1).sum() / (labels == 0).sum(), 1)
        return np.asarray(chances / (chances + excess * (1 - chances)))

    return corrected


def held_out(learn: Learner, labels: Labels, folds: Places) -> Floats:
    """Each labelled account's chance from the other folds' labels, and each unlabelled one's from all."""
    chances = np.zeros(len(labels))
    for fold in np.unique(folds):
        hidden = folds == fold
        shown = np.where(hidden, UNKNOWN, labels).astype(np.int8)
        classes = np.unique(shown[shown != UNKNOWN])
        chances[hidden] = learn(shown)[hidden] if len(classes) == 2 else classes.max(initial=0)
    return chances
