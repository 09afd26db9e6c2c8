"""Liu and Terzi's privacy score, from a fitted model of each person's attitude θ and each attribute's thresholds."""

from dataclasses import replace

import numpy as np

from reticent.errors import DataError
from reticent.exposure.irt import NODES, distinct_rows, fit, indicators
from reticent.exposure.profiles import Floats
from reticent.exposure.scoring import NEGLIGIBLE, Changes, Inputs, Scored, level_sensitivities

_BLOCK_CELLS = 1 << 21


def irt(inputs: Inputs) -> Scored:
    """Σ_i Σ_k β_ik · k · P(R_ij = k), at the mean of θ_j's posterior. With two levels that is Σ β_i · P_ij.

    For the score alone, thresholds are cut to the range of θ and shifted so that none is negative.
    """
    profiles, top = inputs.profiles, inputs.profiles.top
    patterns, places = distinct_rows(profiles.levels)
    if len(patterns) < 2 or patterns.shape[1] < 2:
        raise DataError("An IRT model needs two attributes or more, and profiles that differ. Try --method pidx.")
    model = fit(patterns, np.bincount(places), top)
    thresholds = model.thresholds.clip(NODES[0], NODES[-1])
    sensitivities = level_sensitivities(thresholds - min(thresholds.min(), 0))
    # A sum over P(R = k) is one over P(R ≥ k) of the steps between levels.
    steps = np.diff(sensitivities * np.arange(1, top + 1), axis=1, prepend=0)
    undoing = np.exp(-model.log_odds()).T

    def score(attitudes: Floats) -> Floats:
        return np.tensordot(steps, model.at_least(attitudes), 2)

    parts = []
    for block in np.array_split(patterns, -(-len(patterns) * (steps.size + len(NODES)) // _BLOCK_CELLS)):
        shown = indicators(block, top)
        posteriors = model.posteriors(shown)[0]
        attitudes = posteriors @ NODES
        # Hiding an attribute multiplies the posterior by P(R = 0) / P(R = k).
        after = np.where(shown.toarray(), (posteriors * NODES) @ undoing / (posteriors @ undoing), np.inf)
        lowest = np.minimum(after.min(axis=1), attitudes)
        parts.append((attitudes, score(attitudes), after.argmin(axis=1) // top, score(lowest)))
    attitudes, scores, targets, lowered = (np.concatenate(part)[places] for part in zip(*parts, strict=True))
    people = np.flatnonzero(scores - lowered > NEGLIGIBLE * scores)
    fitted = {"sensitivity": sensitivities[:, -1], "discrimination": model.discriminations}
    fitted |= {"difficulty": model.thresholds[:, 0]} if top == 1 else {"thresholds": model.thresholds}
    return Scored(scores, Changes(people, targets[people], lowered[people]), fitted, {"attitude": attitudes})


def irt_binary(inputs: Inputs) -> Scored:
    """`irt`, with every level above 0 counted as shown."""
    profiles = replace(inputs.profiles, levels=np.sign(inputs.profiles.levels), level_names=("hidden", "shown"))
    return irt(replace(inputs, profiles=profiles))
