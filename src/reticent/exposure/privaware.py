"""Becker and Chen's PrivAware: guess each attribute by the weighted plurality of friends, and check the guess."""

import numpy as np
from numpy.typing import NDArray

from reticent.exposure.profiles import Floats, Profiles
from reticent.exposure.scoring import NEGLIGIBLE, Changes, Inputs, Scored
from reticent.exposure.votes import Links, Votes, count_votes, guessable, links_of

_COUNTS = ("inferred", "verifiable", "correct")


def privaware(inputs: Inputs) -> Scored:
    """The sensitivity-weighted share of attributes guessed correctly. The change hides friends until none is.

    An attribute is inferred if a friend shows it, verifiable if the person's own value is known too, and correct if
    that value has more weight than any other.
    """
    profiles, links, sensitivities = inputs.profiles, links_of(inputs), inputs.sensitivity()
    weights = guessable(inputs)
    scores, blame = np.zeros(len(profiles.ids)), np.zeros(len(links.people))
    by_person, by_attribute = np.zeros((3, len(scores)), np.int64), np.full((3, len(sensitivities)), None)
    for place, weight in weights.items():
        votes = count_votes(profiles, place, links)
        totals, leads = _leads(votes, links)
        inferred = votes.highest(totals * votes.is_telling) > votes.highest(totals * ~votes.is_telling)
        outcomes = np.array([inferred, inferred & votes.is_known, votes.highest(leads) > 0])
        by_person += outcomes
        by_attribute[:, place] = outcomes.sum(axis=1).tolist()
        scores += weight * outcomes[2]
        blame += weight * np.bincount(votes.link_of_vote, leads[votes.candidate_of_vote] > 0, len(blame))

    hidden = _to_hide(profiles, [place for place in weights if weights[place]], links, blame)
    changes = Changes(links.people[hidden], links.friends[hidden], np.zeros(hidden.sum()), hides_friends=True)
    counts = dict(zip(_COUNTS, by_attribute, strict=True))
    return Scored(scores, changes, {"sensitivity": sensitivities} | counts, dict(zip(_COUNTS, by_person, strict=True)))


def _leads(votes: Votes, links: Links) -> tuple[Floats, Floats]:
    """For each candidate its weight, and if it is a correct guess, by how much it leads the best wrong one."""
    totals, is_right = votes.totals(links.weights), votes.is_true & votes.is_telling
    leads = totals - votes.highest(totals * ~is_right)[votes.people]
    return totals, leads * (leads > NEGLIGIBLE * totals)


def _to_hide(profiles: Profiles, places: list[int], links: Links, blame: Floats) -> NDArray[np.bool_]:
    """For each correct guess, hide its heaviest voters until it no longer leads; of equals, those most to blame."""
    hidden = np.zeros(len(blame), np.bool_)
    left = np.lexsort((-blame, -links.weights, links.people))
    unsettled = np.bincount(links.people, blame, len(profiles.ids)) > 0
    while unsettled.any():  # a hidden friend may have voted for a wrong guess of another attribute, so look again
        left, unsettled = left[unsettled[links.people[left]]], np.zeros_like(unsettled)
        for place in places:
            kept = links.only(left)
            votes = count_votes(profiles, place, kept)
            leads = _leads(votes, kept)[1]
            winning = np.flatnonzero(leads[votes.candidate_of_vote])
            winning = winning[np.argsort(votes.candidate_of_vote[winning], kind="stable")]
            candidates, voters = votes.candidate_of_vote[winning], votes.link_of_vote[winning]
            before = kept.weights[voters].cumsum() - kept.weights[voters]
            before -= before[np.searchsorted(candidates, candidates)]
            going = voters[before < leads[candidates] * (1 - NEGLIGIBLE)]
            hidden[left[going]] = unsettled[kept.people[going]] = True
            left = left[~hidden[left]]
    return hidden
