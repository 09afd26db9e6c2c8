"""The features of Burke, Mobasher, Williams and Bhaumik (2006), with ratings on a scale from 0 to 1.

With d = |rating − the item's mean| and n the item's number of ratings, summing over an account's items:
WDA = Σ d/n, RDMA = WDA/length, WDMA = (Σ d/n²)/length, and LengthVar = |length − mean|/Σ(length − mean)².

The others split a profile into suspected targets and fillers. The group split takes every rating at the end of the
scale for a target; the average split takes the one of them that leaves the least FMV. FMV is the fillers' mean d², FMD
their mean d, FAC their correlation with the items' means, and FMTD the gap between targets' and fillers' mean ratings.
TMF is the greatest share of all suspected targets that falls on one of the account's.
"""

import numpy as np

from reticent.shilling.neighbours import degrees_of_similarity
from reticent.shilling.profiles import Floats, Mask, Profiles


def burke_features(profiles: Profiles) -> dict[str, Floats]:
    return profile_features(profiles) | degrees_of_similarity(profiles)


def profile_features(profiles: Profiles) -> dict[str, Floats]:
    """All but DegSim, which takes much the longest."""
    usual, raters = profiles.item_means[profiles.items], profiles.popularity[profiles.items]
    gaps, unusual_length = np.abs(profiles.ratings - usual), profiles.lengths - profiles.lengths.mean()
    features = {
        "WDA": profiles.total(gaps / raters),
        "RDMA": profiles.mean(gaps / raters),
        "WDMA": profiles.mean(gaps / raters**2),
        "LengthVar": np.abs(unusual_length) / ((unusual_length**2).sum() or 1),
    }
    for intent, end in (("push", 1), ("nuke", 0)):
        at_end = profiles.ratings == end
        for split, targets in (("group", at_end), ("average", _farthest(profiles, gaps, at_end))):
            found = _of_split(profiles, usual, gaps, targets)
            features |= {f"{name} ({split}, {intent})": values for name, values in found.items()}
    return features


def _of_split(profiles: Profiles, usual: Floats, gaps: Floats, targets: Mask) -> dict[str, Floats]:
    fillers, counts = ~targets, profiles.total(targets)
    gap = np.abs(profiles.mean(profiles.ratings, targets) - profiles.mean(profiles.ratings, fillers))
    focus = np.bincount(profiles.items[targets], minlength=profiles.item_count) / max(int(targets.sum()), 1)
    return {
        "FMV": profiles.mean(gaps**2, fillers),
        "FMD": profiles.mean(gaps, fillers),
        "FAC": profiles.where(fillers).correlation(profiles.ratings[fillers], usual[fillers]),
        "FMTD": np.where((counts > 0) & (counts < profiles.lengths), gap, 0),
        "TMF": profiles.histories.reduce(np.maximum, focus[profiles.items] * targets),
    }


def _farthest(profiles: Profiles, gaps: Floats, among: Mask) -> Mask:
    """Each account's one marked entry that lies farthest from its item's mean."""
    gaps = np.where(among, gaps, -1)
    entries = np.flatnonzero(among & (gaps == profiles.histories.reduce(np.maximum, gaps)[profiles.users]))
    farthest = np.zeros(len(gaps), np.bool_)
    farthest[entries[np.diff(profiles.users[entries], prepend=-1) != 0]] = True
    return farthest
