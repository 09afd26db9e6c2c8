"""A lower bound on ε, by the method of Steinke, Nasr and Jagielski, "Privacy Auditing with One (1) Training Run", 2023.

Each of m canaries likes one item of its own, and is in the log by a coin's toss. From the items' places in the model's
file, r of the coins are guessed. With B ~ Binomial(r, e^ε / (1 + e^ε)), under (ε, δ)-DP the chance of v or more right
is at most

    P[B ≥ v] + 2·m·δ · max over i ≥ 1 of P[v − i ≤ B < v] / i.

The bound is the greatest ε for which that is below 5%. It assumes nothing of the noise. Another build chooses r.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from reticent.audit.figures import CONFIDENCE, Figure, exactly
from reticent.audit.findings import Bound, CannotRunError, Check, Outcome
from reticent.audit.subjects import Subject
from reticent.audit.worlds import World, with_accounts, with_new_ids
from reticent.data.histories import Histories
from reticent.privacy.accounting import DEFAULT_DELTA, DEFAULT_EPSILON

_CANARIES, _CLEAR = 4000, 2.0
_GUESSES_AT_EACH_END = (50, 100, 200, 400, 800, 1300, 1850)

EPSILON = Check(
    "Empirical ε",
    "lower_bound",
    "With 95% confidence, ε is at least this, to judge by how well planted readers are told from the model's file. It "
    "can refute a claim, and never prove one.",
    "A file that says nothing of any reader.",
    "Do not publish this model. Build a private one, with a small ε.",
)


def empirical_epsilon(subject: Subject, world: World, seed: int) -> Outcome:
    rng, claim = np.random.default_rng(seed), subject.guarantee
    delta = claim.delta if claim else DEFAULT_DELTA

    def bound_from(coins: NDArray[np.bool_], each_end: int) -> float:
        return epsilon_at_least(_right(coins, each_end), 2 * each_end, _CANARIES, delta)

    trial, counted = _coins_by_place(subject, world, rng), _coins_by_place(subject, world, rng)
    each_end = max(_GUESSES_AT_EACH_END, key=partial(bound_from, trial))
    least = most_seen = bound_from(counted, each_end)
    details: dict[str, Figure | float] = {"guesses": 2 * each_end, "right guesses": _right(counted, each_end)}
    if subject.without_noise:
        most_seen = bound_from(_coins_by_place(subject.without_noise(), world, rng), _GUESSES_AT_EACH_END[-1])
        details["the bound for a build without noise"] = exactly(most_seen)
    if max(least, most_seen) <= _CLEAR:
        raise CannotRunError("The canaries do not show in this model's file even without noise, so they prove nothing.")
    return Outcome(
        Figure(least, least, np.inf),
        exactly(0),
        details,
        f"{_CANARIES:,} canaries in one build, at δ = {delta:g}. Another build chose how many to guess at.",
        Bound("lower_bound", claim.epsilon, least <= claim.epsilon) if claim else None,
        "high" if least > _CLEAR else "some" if least > DEFAULT_EPSILON else "low",
    )


def epsilon_at_least(right: int, guesses: int, canaries: int, delta: float) -> float:
    def excess_chance(epsilon: float) -> float:
        at_least = special.bdtrc(np.arange(right - 1, -2, -1), guesses, special.expit(epsilon))
        slack = ((at_least[1:] - at_least[0]) / np.arange(1, right + 1)).max(initial=0)
        return float(at_least[0] + 2 * canaries * delta * slack - (1 - CONFIDENCE))

    return 0.0 if excess_chance(0) >= 0 else float(optimize.brentq(excess_chance, 0, 30))


def _coins_by_place(subject: Subject, world: World, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Whether each canary was in the log, from the one whose item the file names first."""
    coins, first = rng.random(_CANARIES) < 0.5, len(world.log.item_ids)
    items = (first + np.flatnonzero(coins)).astype(np.int32)
    log = replace(world.log, item_ids=with_new_ids(world.log.item_ids, _CANARIES))
    canaries = Histories(np.arange(len(items) + 1), items, np.ones(len(items), np.float32))
    return coins[np.argsort(subject.build(with_accounts(log, canaries)).places()[first:])]


def _right(coins: NDArray[np.bool_], each_end: int) -> int:
    return int(coins[:each_end].sum() + (~coins[-each_end:]).sum())
