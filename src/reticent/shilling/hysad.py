"""HySAD (Wu, Wu, Cao and Tao, 2012): naive Bayes on a few of Burke's features, which also learns from the unlabelled.

Its classes are genuine accounts, fakes with random fillers and fakes with average ones. Labels say only fake or not, so
the fakes are parted by how their fillers correlate with the items' means.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from reticent.shilling.labels import UNKNOWN, Labels
from reticent.shilling.overlap import otsu
from reticent.shilling.profiles import Floats, Places
from reticent.shilling.validation import Learner

_FEATURES_KEPT, _PROFILES_SAMPLED = 5, 300
_UNLABELLED_WEIGHT, _LEAST_VARIANCE, _ROUNDS = 0.5, 1e-6, 100


def hysad(features: dict[str, Floats]) -> Learner:
    table = np.column_stack(list(features.values()))
    table = (table - table.min(axis=0)) / np.maximum(np.ptp(table, axis=0), 1e-12)
    conformity = features["FAC (average, push)"]

    def learn(labels: Labels) -> Floats:
        classes = labels + ((labels == 1) & (conformity > otsu(conformity[labels == 1])))
        best = np.argsort(-relief(table[labels != UNKNOWN], classes[labels != UNKNOWN]))[:_FEATURES_KEPT]
        return np.asarray(1 - naive_bayes(table[:, best], classes)[:, 0])

    return learn


def relief(table: Floats, classes: Places) -> Floats:
    """MC-Relief: a feature gains by a profile's distance to the nearest of each other class, weighted by that class's
    share of the others, and loses by its distance to the nearest of its own."""
    order = np.lexsort(table.T)
    sample, sizes, merit = order[:: -(-len(order) // _PROFILES_SAMPLED)], np.bincount(classes), np.zeros(table.shape[1])
    for kind in np.flatnonzero(sizes):
        members = np.flatnonzero(classes == kind)
        distances = cdist(table[sample], table[members], "cityblock")
        distances[sample[:, None] == members] = np.inf
        gaps = np.abs(table[sample] - table[members[distances.argmin(axis=1)]])
        merit += np.where(classes[sample] == kind, -1, sizes[kind] / (len(classes) - sizes[classes[sample]])) @ gaps
    return merit


def naive_bayes(table: Floats, classes: Places, unlabelled_weight: float = _UNLABELLED_WEIGHT) -> Floats:
    """Each row's chance of each class that occurs. EM counts an unlabelled row at λ times its chances."""
    known = classes != UNKNOWN
    given = (classes[:, None] == np.unique(classes[known])).astype(np.float64)
    chances = np.zeros_like(given)
    for _ in range(_ROUNDS):
        weights = np.where(known[:, None], given, unlabelled_weight * chances)
        totals = weights.sum(axis=0)[:, None]
        means = weights.T @ table / totals
        variances = np.maximum(weights.T @ table**2 / totals - means**2, _LEAST_VARIANCE)
        misfit = ((table[:, None] - means) ** 2 / variances + np.log(variances)).sum(axis=2)
        before, chances = chances, softmax(np.log(totals.T) - misfit / 2, axis=1)
        if np.abs(chances - before).max() < 1e-4:
            break
    return np.asarray(chances)
