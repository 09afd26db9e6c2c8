"""Naive Bayes from friends' values to a person's own.

A friend has the person's value with chance h, and otherwise any value v with its share π_v of the network. So with n_v
friends who show v, P(v) ∝ π_v · r_v^n_v, where r_v = 1 + h / ((1 − h) π_v). With one parameter for each attribute, the
model cannot learn a person's value by heart, as a table of which values go together would.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from reticent.exposure.profiles import Floats
from reticent.exposure.votes import Votes

_MAX_FITTED_CANDIDATES = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class Belief:
    likeness: float
    """h."""
    priors: Floats
    """π, for each value."""
    chances: Floats
    """P(v), for each candidate."""
    factors: Floats
    """r, for each candidate."""
    rests: Floats
    """For each person, P(v) / π_v of any value that no friend shows."""


def infer(votes: Votes) -> Belief:
    """h is that under which the shown values are likeliest, each given only its holder's friends."""
    holders = np.asarray(votes.shown.sum(axis=0), np.float64)
    priors = holders / (holders.sum() + 1)  # the 1 is for a value that nobody shows
    counts, shares = votes.totals(), priors[votes.values]
    shows = np.diff(votes.shown.indptr) > 0
    stride = 1 + len(counts) // _MAX_FITTED_CANDIDATES
    fitted = np.flatnonzero(shows[votes.people] & (votes.people % stride == 0))
    people, groups = np.unique(votes.people[fitted], return_inverse=True)
    is_true, its_shares, its_counts = votes.is_true[fitted], shares[fitted], counts[fitted]
    truths = np.diff(votes.shown.indptr)[people]

    def loss(log_odds: float) -> float:
        lifts = its_counts * np.log1p(np.exp(log_odds) / its_shares)
        likelihood = lifts[is_true].sum() - truths @ _log_totals(groups, len(people), its_shares, lifts)
        return -float(likelihood + log_odds - 2 * np.logaddexp(0, log_odds))  # with a Beta(2, 2) prior on h

    odds = np.exp(minimize_scalar(loss, bounds=(-14, 4), method="bounded", options={"xatol": 1e-3}).x)
    factors = 1 + odds / shares
    lifts = counts * np.log(factors)
    totals = _log_totals(votes.people, len(shows), shares, lifts)
    return Belief(odds / (1 + odds), priors, shares * np.exp(lifts - totals[votes.people]), factors, np.exp(-totals))


def _log_totals(people: np.ndarray, size: int, shares: Floats, lifts: Floats) -> Floats:
    """log Σ_v π_v · exp(lift_v) for each person. Values that are no candidates have a lift of 0."""
    peaks = np.zeros(size)
    np.maximum.at(peaks, people, lifts)
    rest = (1 - np.bincount(people, shares, size)) * np.exp(-peaks)
    return np.asarray(peaks + np.log(rest + np.bincount(people, shares * np.exp(lifts - peaks[people]), size)))
