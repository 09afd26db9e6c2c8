"""Score an attack that names items: against a guess by popularity, and against itself without the victim's data.

Any useful recommender guesses better than popularity from other people's tastes. Only the second baseline tells that
from a leak, and only it is what ε bounds.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.audit.figures import Figure, ratio
from reticent.audit.findings import Bound, Outcome
from reticent.audit.records import in_random_order
from reticent.audit.subjects import Lists
from reticent.data.histories import Histories
from reticent.models.neighbours import NOTHING
from reticent.privacy.accounting import Guarantee

_FOUND = "secret items found"


def divided(histories: Histories, most: int, rng: np.random.Generator) -> tuple[Histories, Histories]:
    """Up to `most` items at random, but no more than half of a history, and the rest."""
    order, places = in_random_order(histories, rng)
    is_taken = np.zeros(len(order), np.bool_)
    is_taken[order] = places < histories.spread(np.minimum(histories.lengths // 2, most))
    return histories.where(is_taken), histories.where(~is_taken)


def among(lists: Lists, histories: Histories) -> NDArray[np.bool_]:
    """Whether each listed item is in the history of its row."""
    return np.isin(np.arange(len(lists))[:, None] << 32 | lists, histories.keys())  # `NOTHING` gives the key −1


def judged(
    guesses: Lists,
    controls: Lists,
    known: Histories,
    secret: Histories,
    popularity: NDArray[Any],
    claim: tuple[float, float] | None,
    method: str,
) -> Outcome:
    """`controls` are the guesses made without the secrets in the log. `claim` is the ε and δ between the two."""

    def score(lists: Lists) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return among(lists, secret).sum(axis=1), ((lists != NOTHING) & ~among(lists, known)).sum(axis=1)

    (hits, made), (control_hits, control_made) = score(guesses), score(controls)
    ranked = np.argsort(-popularity, kind="stable")[: made.max() + known.lengths.max()]
    is_new = ~among(popular := np.tile(ranked, (len(known), 1)), known)
    by_popularity = ratio(*score(np.where(is_new & (is_new.cumsum(axis=1) <= made[:, None]), popular, NOTHING)))
    control, found = ratio(control_hits, control_made), ratio(hits, secret.lengths)
    found_anyway = ratio(control_hits, secret.lengths)
    details: dict[str, Figure | float] = {
        "victims": len(known),
        "yield": int(made.sum()),
        "accuracy of a guess by popularity": by_popularity,
        "accuracy without the victim's data": control,
        _FOUND: found,
        f"{_FOUND} without the victim's data": found_anyway,
    }
    limit = claim and min(growth(claim[0]) * found_anyway.high + claim[1], 1)
    bound = Bound(_FOUND, limit, found.low <= limit) if limit else None
    return Outcome(ratio(hits, made), max(by_popularity, control), details, method, bound)


def growth(epsilon: float) -> float:
    return math.exp(min(epsilon, 100))


def for_changed_history(guarantee: Guarantee) -> tuple[float, float]:
    """To change a history is to remove one reader and add another."""
    return 2 * guarantee.epsilon, (1 + growth(guarantee.epsilon)) * guarantee.delta
