"""Aghasian et al.'s score across several networks. The three inputs are theirs; the sets and rules are ours."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from reticent.exposure.profiles import Floats
from reticent.exposure.scoring import Inputs, Scored, summed

_PEAKS = (0.0, 0.5, 1.0)  # of low, medium and high
_USUAL_EASE = 2


def aghasian(inputs: Inputs) -> Scored:
    """The mean of sensitivity × visibility. An attribute that no network shows has no visibility."""
    profiles, sensitivities = inputs.profiles, inputs.sensitivity()
    levels, sources = np.ogrid[: profiles.top + 1, : int(profiles.sources.max()) + 1]
    eases = [inputs.eases.get(place, _USUAL_EASE) for place in range(len(sensitivities))]
    grids = {ease: visibility(1 + 3 * levels / profiles.top, ease, sources) * (levels > 0) for ease in set(eases)}
    parts = np.array([grids[ease] for ease in eases])[np.arange(len(eases)), profiles.levels, profiles.sources]
    return summed(profiles, parts * (sensitivities / len(eases)), sensitivities)


def visibility(accessibility: ArrayLike, ease: ArrayLike, sources: ArrayLike) -> Floats:
    """From accessibility (1–4), ease of extraction (1–3) and the reliability 2/(1 + e^−s) − 1 of s sources.

    Each is rescaled to 0–1 and belongs to triangular sets. There is a rule for each three sets: it fires at their
    least membership and gives their median peak. The result is the mean peak, weighted by firing.
    """
    scaled = np.broadcast_arrays(
        np.subtract(accessibility, 1) / 3, np.subtract(ease, 1) / 2, np.tanh(np.divide(sources, 2))
    )
    rules = list(product(_PEAKS, repeat=3))
    firings = [
        np.min([1 - 2 * abs(value - peak) for value, peak in zip(scaled, rule, strict=True)], axis=0).clip(0)
        for rule in rules
    ]
    return np.asarray(np.tensordot(np.median(rules, axis=1), firings, 1) / np.sum(firings, axis=0))
