"""Bursts: a stretch of time in which nearly all of an item's raters go to one end of the scale, and its others do not.

Fans also rate first, and customers complain together about a bad batch. So only accounts that came and went with the
burst count. Their other ratings play no part, so this also finds those that copied them from real people.
"""

import numpy as np

from reticent.shilling.findings import Findings, Suspects
from reticent.shilling.profiles import Mask, Places, Profiles
from reticent.shilling.significance import bar, contrast, surprise
from reticent.shilling.targets import ZONES, in_zone

_WINDOWS = tuple(round(8 * 1.5**step) for step in range(16))
_NEARLY_ALL = 0.9
_BRIEF = 0.05
"""Of the table's time. An account came and went with a burst if it was active no longer than both together."""
_REASON = (
    "These accounts gave their target the same extreme rating one after another, unlike its raters at other times. "
    "They were active only around then."
)


def bursts(profiles: Profiles, free: Mask) -> Findings:
    scores, groups, free = np.zeros(len(profiles)), [], free.copy()
    if profiles.times is None or profiles.scale is None:
        return Findings(scores)
    entries = np.flatnonzero(free[profiles.users] & ~np.isnan(profiles.times))
    lots = np.random.default_rng(0).permutation(len(profiles))[np.argsort(profiles.neutral_order)]  # for ties in time
    entries = entries[np.lexsort([lots[profiles.users[entries]], profiles.times[entries], profiles.items[entries]])]
    users, items, ratings = profiles.users[entries], profiles.items[entries], profiles.ratings[entries]
    times, slack = profiles.times[entries], _BRIEF * (np.nanmax(profiles.times) - np.nanmin(profiles.times))
    tests = len(entries) * len(_WINDOWS) * len(ZONES)
    found = [(*burst, zone) for zone in range(len(ZONES)) for burst in _search(items, in_zone(ratings, zone), tests)]
    for evidence, item, chance, zone in sorted(found, reverse=True):
        first, last = np.searchsorted(items, [item, item + 1])
        left = first + np.flatnonzero(free[users[first:last]])
        hits = in_zone(ratings[left], zone)
        stretch = _densest(hits, chance)
        during, members = left[stretch], users[left[stretch][hits[stretch]]]
        if len(members):
            members = members[profiles.days_active[members] <= np.ptp(times[during]) + slack]
        if surprise(len(members), len(during), chance) > bar(tests):
            free[members], scores[members] = False, 1 - min(chance, 0.49)
            groups.append(Suspects(np.sort(members), "burst", _REASON, evidence - np.log(tests), np.array([item])))
    return Findings(scores, groups)


def _search(items: Places, hits: Mask, tests: int) -> list[tuple[float, int, float]]:
    """For each item that has a burst: its surprise, the item, and the chance of a hit outside the window."""
    running, raters, totals = np.r_[0, np.cumsum(hits)], np.bincount(items), np.bincount(items, hits)
    best: dict[int, tuple[float, int, float]] = {}
    for width in (width for width in _WINDOWS if width < raters.max(initial=0)):
        counts = running[width:] - running[:-width]
        starts = np.flatnonzero((counts >= _NEARLY_ALL * width) & (items[width - 1 :] == items[: 1 - width]))
        item, inside = items[starts], counts[starts]
        other_hits, others = totals[item] - inside, raters[item] - width
        found = contrast(inside, width, other_hits, others) * (2 * other_hits < others)  # opinion also drifts
        for at in np.flatnonzero(found > bar(tests)):
            burst = (float(found[at]), int(item[at]), float((other_hits[at] + 1) / (others[at] + 2)))
            best[burst[1]] = max(burst, best.get(burst[1], burst))
    return list(best.values())


def _densest(hits: Mask, chance: float) -> slice:
    """The stretch that is likeliest to be a burst rather than the item's usual raters."""
    burst = max(_NEARLY_ALL, (1 + chance) / 2)
    running = np.r_[0, np.cumsum(np.where(hits, np.log(burst / chance), np.log((1 - burst) / (1 - chance))))]
    end = int(np.argmax(running - np.minimum.accumulate(running)))
    return slice(int(np.argmin(running[: end + 1])), end)
