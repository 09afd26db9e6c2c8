"""Talukder et al.'s Privometer: how much of a profile would leak through friends if all of it were hidden."""

import numpy as np

from reticent.exposure.bayes import Belief, infer
from reticent.exposure.profiles import Floats
from reticent.exposure.scoring import NEGLIGIBLE, Changes, Inputs, Scored
from reticent.exposure.votes import Links, Votes, count_votes, guessable, links_of


def privometer(inputs: Inputs) -> Scored:
    """The sensitivity-weighted mean of P(the true value | friends). The change is the friend to hide."""
    profiles, links, sensitivities = inputs.profiles, links_of(inputs), inputs.sensitivity()
    weights = guessable(inputs)
    scores, without = np.zeros(len(profiles.ids)), np.zeros(len(links.people))
    likeness, leakage = np.full((2, len(sensitivities)), np.nan)
    for place, weight in weights.items():
        votes = count_votes(profiles, place, links)
        belief = infer(votes)
        leaks, leaks_without = _leaks(votes, belief, links)
        scores += weight * leaks
        without += weight * leaks_without
        likeness[place], leakage[place] = belief.likeness, leaks.mean()

    lowest = np.full(len(scores), np.inf)
    np.minimum.at(lowest, links.people, without)
    best = np.flatnonzero((without == lowest[links.people]) & (without < scores[links.people] * (1 - NEGLIGIBLE)))
    best = best[np.diff(links.people[best], prepend=-1) > 0]
    changes = Changes(links.people[best], links.friends[best], without[best], hides_friends=True)
    return Scored(scores, changes, {"sensitivity": sensitivities, "likeness": likeness, "leakage": leakage})


def _leaks(votes: Votes, belief: Belief, links: Links) -> tuple[Floats, Floats]:
    """P(the true value) for each person, and for each link what it would be without that friend.

    Where the table lacks the true value, it is Σ P(v)²: the same figure, averaged over what the value may be.
    """
    chances, priors = belief.chances, belief.priors[: votes.held.shape[1]]
    unseen = belief.priors[votes.values] * belief.rests[votes.people]
    is_known, is_true = votes.is_known, votes.is_true & votes.is_telling
    true = belief.rests * (votes.held @ priors) + votes.sums((chances - unseen) * is_true)
    squares = belief.rests**2 * (priors @ priors) + votes.sums((chances**2 - unseen**2) * votes.is_telling)

    def of_friend(amounts: Floats) -> Floats:
        return np.bincount(votes.link_of_vote, amounts[votes.candidate_of_vote], len(links.people)).astype(np.float64)

    # Hiding a friend divides the weight of each value that the friend shows by its factor.
    left = chances / belief.factors
    totals = 1 - of_friend(chances - left)
    true_without = (true[links.people] - of_friend((chances - left) * is_true)) / totals
    squares_without = (squares[links.people] - of_friend((chances**2 - left**2) * votes.is_telling)) / totals**2
    without = np.where(is_known[links.people], true_without, squares_without)
    return np.where(is_known, true, squares).clip(0, 1), without.clip(0, 1)
