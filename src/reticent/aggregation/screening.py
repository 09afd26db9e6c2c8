"""Keep a contribution that looks generated out of the pairs. It is judged alone and against the last published
model, so no reader's data decides what happens to another's, and each sum's bound holds as before.

Generated profiles are mostly filled with items at random, and people choose among the popular. So a long contribution
is left out if its items are far likelier to have been drawn evenly from the model's than by a reader. It still counts
towards popularity, where a long one weighs little. Otherwise, readers who moved to unread items could never show it.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reticent.aggregation.contributions import Contributions
from reticent.data.histories import Histories
from reticent.models.contents import Contents

_FEWEST_ITEMS = 20
_ODDS = 1000
_OWN_WAY = 0.6  # the share of their items that even a reader is allowed to pick with no regard to popularity


def is_established(model: Contents) -> bool:
    """Whether it has learned enough, and its items last long enough, for the next epoch to be held against it."""
    return len(model.links) > 0 and not model.is_news


def screened(batch: Contributions, model: Contents) -> Contributions:
    if not is_established(model):
        return batch
    evenness = model.popularity.astype(np.float64) * (len(model.items) / (model.popularity.sum(dtype=np.float64) or 1))
    # An item that is new since then counts neither way.
    evidence = np.append(np.log(_OWN_WAY + (1 - _OWN_WAY) * evenness), 0)[model.places_of(batch.ids)]
    return replace(batch, screen=lambda block: _kept(block, evidence))


def _kept(block: Histories, evidence: NDArray[np.float64]) -> Histories:
    is_generated = (block.lengths >= _FEWEST_ITEMS) & (block.reduce(np.add, evidence[block.items]) < -math.log(_ODDS))
    return block.where(~block.spread(is_generated))
