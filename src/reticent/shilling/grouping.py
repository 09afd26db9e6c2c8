"""Flagged accounts in groups, joined by the targets that they share."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components

from reticent.shilling.findings import Suspects
from reticent.shilling.profiles import Mask, Places, Profiles
from reticent.shilling.targets import TargetTest, in_zone


def linked(profiles: Profiles, entries: Mask) -> Iterator[tuple[Places, Places]]:
    """The accounts and items of each part that these entries connect."""
    _, parts = connected_components(profiles.where(entries).graph(), directed=False)
    of_account, of_item = np.split(parts, [len(profiles)])
    for part in np.unique(of_account[profiles.users[entries]]):
        yield np.flatnonzero(of_account == part), np.flatnonzero(of_item == part)


def by_target(profiles: Profiles, flagged: Mask, kind: str, reason: str) -> list[Suspects]:
    """Those with no target in common make one last group."""
    if not flagged.any():
        return []
    hits, on_target = TargetTest(profiles).targets(np.flatnonzero(flagged)), np.zeros(len(profiles.items), np.bool_)
    for zone in np.unique(hits.zones):
        on_target |= np.isin(profiles.items, hits.items[hits.zones == zone]) & in_zone(profiles.ratings, zone)
    on_target &= flagged[profiles.users]
    groups = [Suspects(accounts, kind, reason, targets=items) for accounts, items in linked(profiles, on_target)]
    rest = np.flatnonzero(flagged & (profiles.total(on_target) == 0))
    return groups + [Suspects(rest, kind, reason)] * bool(len(rest))
