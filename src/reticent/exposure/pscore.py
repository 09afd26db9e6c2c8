"""Petkos et al.'s PScore: a tree of dimensions, attributes and values, with what is shown and what can be inferred."""

import re
from collections import Counter

import numpy as np

from reticent.exposure.bayes import infer
from reticent.exposure.profiles import Floats
from reticent.exposure.scoring import Inputs, Scored, best_to_hide
from reticent.exposure.votes import count_votes, links_of


def pscore(inputs: Inputs) -> Scored:
    """A value scores confidence × visibility × sensitivity, and an attribute as its highest value.

    A dimension is the mean of its attributes, and the score the mean of the dimensions. Unless set, an attribute's
    dimension is the first part of a name such as `work;employer` or `work.employer`.
    """
    profiles, sensitivities = inputs.profiles, inputs.sensitivity()
    dimensions = [
        inputs.dimensions.get(place, re.split(r"[;.:/]", attribute.name)[0])
        for place, attribute in enumerate(profiles.attributes)
    ]
    sizes = Counter(dimensions)
    weights = sensitivities / [sizes[dimension] * len(sizes) for dimension in dimensions]
    inferred = _inferred(inputs)
    exposed = np.maximum(profiles.visibility, inferred)
    scores = exposed @ weights
    changes = best_to_hide(profiles, scores, (exposed - inferred) * weights)
    return Scored(scores, changes, {"sensitivity": sensitivities, "dimension": dimensions})


def _inferred(inputs: Inputs) -> Floats:
    """People by attributes: the confidence in a value that friends show, times how openly they do on average.

    Where the person's own value is known, a wrong guess exposes nothing.
    """
    profiles = inputs.profiles
    inferred = np.zeros(profiles.levels.shape, order="F")
    if inputs.network is None:
        return inferred
    links = links_of(inputs)
    for place in (place for place, attribute in enumerate(profiles.attributes) if attribute.values is not None):
        votes = count_votes(profiles, place, links)
        visibility = votes.totals(profiles.levels[links.friends, place] / profiles.top) / votes.totals()
        counts = votes.is_telling & (votes.is_true | ~votes.is_known[votes.people])
        inferred[:, place] = votes.highest(infer(votes).chances * visibility * counts)
    return inferred
