"""Rings of paid reviewers: people with tastes of their own, who meet on the same items and never find fault.

An item is suspect if too many of its raters praise *everything else* that they rate, given how long their profiles are.
Its own ratings play no part, so being good is not held against it. One item must pass the bar for the whole search;
then others count at a false discovery rate of 5%. The same goes for raters who damn everything.
"""

import numpy as np

from reticent.shilling.findings import Findings, Suspects
from reticent.shilling.grouping import linked
from reticent.shilling.profiles import Floats, Mask, Profiles
from reticent.shilling.significance import bar, discoveries, surprise
from reticent.shilling.targets import in_zone

_VERDICTS = {1: "praise", 3: "damn"}
_ROUNDS = 10
_FEWEST_TARGETS = 2
_MOST, _FALSE_TARGETS = 0.75, 0.05


def rings(profiles: Profiles, free: Mask) -> Findings:
    scores, groups, free = np.zeros(len(profiles)), [], free.copy()
    for zone, verdict in _VERDICTS.items() if profiles.scale else ():
        agrees = in_zone(profiles.ratings, zone)
        members, found = _members(profiles, agrees, free)
        if not members.any():
            continue
        is_target = found > 0
        hits = is_target[profiles.items] & agrees
        counts = profiles.total(hits)
        scores = np.maximum(scores, np.where(members, counts / (counts + 1), 0.4 * profiles.mean(hits) * free))
        reason = (
            f"These accounts {verdict} everything that they rate, and meet on the same items far more often than "
            "such accounts would by chance."
        )
        for accounts, targets in linked(profiles, hits & members[profiles.users]):
            evidence = max(found[targets].max() - np.log(2 * profiles.item_count), 0)
            groups.append(Suspects(accounts, "ring", reason, evidence, targets))
        free &= ~members
    return Findings(scores, groups)


def _members(profiles: Profiles, agrees: Mask, free: Mask) -> tuple[Mask, Floats]:
    """And each item's surprise. Members are taken out of the baseline, which they inflate, until none are added."""
    users, items = profiles.users, profiles.items
    dissents = profiles.total(~agrees)
    otherwise_blind = (dissents[users] == ~agrees) & free[users]
    counted = free[users] & (profiles.lengths[users] > 2)
    raters, hits = (np.bincount(items, counted & rows, profiles.item_count) for rows in (counted, otherwise_blind))
    bands = (2 * np.log2(np.maximum(profiles.lengths, 1))).astype(int)
    blindness = profiles.mean(otherwise_blind)
    members, is_target = np.zeros(len(profiles), np.bool_), np.zeros(profiles.item_count, np.bool_)
    for _ in range(_ROUNDS):
        rest = free & ~members
        usual = (np.bincount(bands, blindness * rest) + 1) / (np.bincount(bands, rest) + 2)
        expected = np.bincount(items, usual[bands][users] * counted, profiles.item_count)
        found = surprise(hits, raters, expected / np.maximum(raters, 1))
        found *= hits > _MOST * raters
        if not members.any() and found.max() < bar(2 * profiles.item_count):
            break
        is_target = discoveries(found, _FALSE_TARGETS)
        before, members = members, free & (dissents == 0) & (profiles.total(is_target[items]) >= _FEWEST_TARGETS)
        if (before == members).all():
            break
    return members, found * is_target
