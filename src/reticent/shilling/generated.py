"""Groups of accounts that a program made: alike in shape, and with no taste behind their fillers."""

from dataclasses import replace

import numpy as np

from reticent.shilling.findings import Findings, Suspects
from reticent.shilling.growing import Grower
from reticent.shilling.profiles import Places, Profiles
from reticent.shilling.seeds import Seed, around_targets, without_taste
from reticent.shilling.shapes import Shapes, standardised
from reticent.shilling.significance import bar
from reticent.shilling.targets import TEMPLATE, TargetTest
from reticent.shilling.taste import NO_TASTE

_FEWEST_ACCOUNTS, _FEWEST_FILLERS = 16, 3
_PASSES, _MOST_FAILURES = 3, 10

_AROUND_TARGETS = (
    "These accounts are alike in how they rate, and agree on their targets far more often than accounts like them do. "
    "Their other items are as unrelated as if drawn at random."
)
_WITHOUT_TASTE = (
    "The items of these accounts are as unrelated as if drawn at random, while nearly every other account of their "
    "length shows a taste. There are too many of them to be the tail of the genuine ones."
)


def generated_groups(everyone: Profiles) -> Findings:
    """One group can hide another, so the search is made again without those that it found."""
    found = Findings(np.zeros(len(everyone)))
    for _ in range(_PASSES):
        left = np.flatnonzero((everyone.lengths > 1) & ~found.flagged)
        if len(left) < _FEWEST_ACCOUNTS:
            break
        more, scores = _Search(everyone.only(left)).run(), np.zeros(len(everyone))
        scores[left] = more.scores
        found |= Findings(scores, [replace(group, accounts=left[group.accounts]) for group in more.groups])
        if not more.groups:
            break
    return found


class _Search:
    def __init__(self, profiles: Profiles) -> None:
        self._profiles, self._shapes, self._test = profiles, Shapes.of(profiles), TargetTest(profiles)

    def run(self) -> Findings:
        profiles, shapes, test = self._profiles, self._shapes, self._test
        seeds = around_targets(profiles, standardised(shapes.habits), test)
        seeds += without_taste(profiles, shapes.taste.scores)
        grower = Grower(profiles, standardised(shapes.habits | shapes.timing), test)
        # Short of any group, little taste still puts an account ahead of the rest.
        found, failures = Findings(0.1 / (1 + shapes.taste.scores.clip(min=0))), 0
        for seed in sorted(seeds, key=lambda seed: -seed.evidence):
            free = ~found.flagged
            start = seed.accounts[free[seed.accounts]]
            if len(start) < 0.75 * len(seed.accounts) or not self._holds(seed, start):
                continue
            chances = grower.grow(test.on_target(start) if seed.has_target else start, free)
            members = np.flatnonzero(chances > 0.5)
            if np.isin(start, members).any() and self._holds(seed, members):
                reason = _AROUND_TARGETS if seed.has_target else _WITHOUT_TASTE
                found |= Findings(chances, [Suspects(members, "generated", reason, seed.evidence)])
            elif (failures := failures + 1) == _MOST_FAILURES:
                break
        return found

    def _holds(self, seed: Seed, accounts: Places) -> bool:
        """People who share a taste can also share a favourite, and growth can drift to them."""
        hits, needed = self._test.of_group(accounts), bar(self._test.tests)
        if seed.has_target and hits.surprise.max(initial=0) < needed:
            return False
        counts = np.bincount(self._profiles.histories.readers(accounts).items, minlength=self._profiles.item_count)
        shared = np.union1d(hits.items, np.flatnonzero(counts >= TEMPLATE * len(accounts)))
        if np.delete(counts, shared).sum() < _FEWEST_FILLERS * len(accounts):
            # People also buy the same kit or read the same series. With no fillers to judge, the ratings must tell.
            return bool(self._test.against_other_raters(accounts, hits).max(initial=0) > needed)
        # Shared items can lend a taste, but so can taking many of them out.
        taste = self._shapes.taste
        return bool(min(taste.scores[accounts].mean(), taste.of(accounts, without=shared).mean()) < NO_TASTE)
