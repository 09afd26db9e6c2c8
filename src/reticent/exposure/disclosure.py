"""Scores that weigh what each person shows. Person j shows attribute i at level R_ij, from 0 to L."""

from dataclasses import replace

import numpy as np

from reticent.exposure.scoring import Inputs, Scored, at_levels, best_to_hide, level_sensitivities, summed


def pidx(inputs: Inputs) -> Scored:
    """Nepali and Wang's privacy index: 100 · Σ w_i · R_ij/L / Σ w_i.

    Unless set, w_i = 1 − disclosers/(N + 1): the rarer, the more sensitive, but what everyone shows still counts.
    """
    profiles = inputs.profiles
    weights = inputs.sensitivity((profiles.counts[:, 0] + 1) / (len(profiles.ids) + 1))
    return summed(profiles, profiles.visibility * (100 * weights / weights.sum()), weights)


def renner(inputs: Inputs) -> Scored:
    """Renner's risk: Σ consequence_i × likelihood_ij. The likelihood is the share of others who can look, or R_ij/L."""
    profiles, consequences = inputs.profiles, inputs.sensitivity()
    if inputs.network is None:
        return summed(profiles, profiles.visibility * consequences, consequences)
    audiences = inputs.network.audiences(profiles.top)
    likelihoods = np.take_along_axis(audiences / audiences[:, -1:], profiles.levels, axis=1)
    return summed(profiles, likelihoods * consequences, consequences)


def maximilien(inputs: Inputs) -> Scored:
    """Maximilien et al.: Σ β_i · R_ij, with β_i = 1 − disclosers/N.

    With more levels it is Σ β_ik · k at k = R_ij, from Liu and Terzi's naive thresholds: the share below each level.
    """
    profiles = inputs.profiles
    sensitivities = inputs.sensitivity(level_sensitivities(profiles.shares_below))
    return summed(profiles, at_levels(profiles, sensitivities) * profiles.levels, sensitivities[:, -1])


def quotient(inputs: Inputs) -> Scored:
    """Srivastava's privacy quotient: Σ β_i · (disclosers_i/N) · (disclosures_j/n). A level counts as R_ij/L of one."""
    visibility = inputs.profiles.visibility
    shown = visibility.mean(axis=0)
    sensitivities = inputs.sensitivity(1 - shown)
    return summed(inputs.profiles, visibility * (sensitivities @ shown / len(shown)), sensitivities)


def functionality(inputs: Inputs) -> Scored:
    """Domingo-Ferrer's privacy-functionality: what j can see of others, over 1 + what j shows. Higher is better.

    Whoever is k links away shows Σ_i β_ik · [R_i ≥ k], where β_ik is the share of people below level k. The person's
    own score is the sum of that over k.
    """
    profiles, network = inputs.profiles, inputs.friends
    sensitivities = inputs.sensitivity(profiles.shares_below)
    shown = np.zeros((network.links.shape[0], profiles.top))
    for depth in range(profiles.top):
        shown[: network.profiles, depth] = (profiles.levels > depth) @ sensitivities[:, depth]
    seen, own = network.ring_sums(shown).sum(axis=1), shown[: network.profiles].sum(axis=1)
    changes = best_to_hide(profiles, own, at_levels(profiles, sensitivities.cumsum(axis=1)))
    changes = replace(changes, scores=seen[changes.people] / (1 + changes.scores))
    return Scored(seen / (1 + own), changes, {"sensitivity": sensitivities[:, -1]})
