"""Each method of `detect`, from a table and any labels to scores and groups."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from reticent.errors import OptionError
from reticent.models.outliers import least, pca_loadings
from reticent.shilling.boosted import boosted
from reticent.shilling.burke import burke_features
from reticent.shilling.default import unlabelled
from reticent.shilling.findings import Findings, Suspects
from reticent.shilling.grouping import by_target
from reticent.shilling.hysad import hysad
from reticent.shilling.labels import UNKNOWN, Labels
from reticent.shilling.overlap import crowdedness, otsu
from reticent.shilling.profiles import Floats, Profiles
from reticent.shilling.shapes import standardised
from reticent.shilling.validation import FOLDS, Learner, deal, for_a_minority, held_out


@dataclass(frozen=True, repr=False, eq=False)
class Case:
    profiles: Profiles
    labels: Labels
    folds: str
    seed: int
    count: int | None
    blocks: int

    @property
    def can_learn(self) -> bool:
        return all((self.labels == label).sum() >= FOLDS for label in (0, 1))

    def chances(self, learn: Learner) -> Floats:
        return held_out(learn, self.labels, deal(self.profiles, self.labels, self.folds, self.seed))


def _default(case: Case) -> Findings:
    found = unlabelled(case.profiles)
    if not case.can_learn:
        return found
    trees = for_a_minority(boosted(case.profiles, found.scores))

    def learn(labels: Labels) -> Floats:
        chances = trees(labels)
        for accounts in (group.accounts for group in found.groups):
            # The trees know only the kinds of fake that have many labels. Any other group stays flagged until cleared.
            if np.mean(labels[accounts] == UNKNOWN) > 0.75 and (labels[accounts] != 0).all():
                chances[accounts] = np.maximum(chances[accounts], found.scores[accounts])
        return chances

    chances = case.chances(learn)
    kept = (replace(group, accounts=group.accounts[chances[group.accounts] > 0.5]) for group in found.groups)
    reason = "In how they rate and in the company that they keep, these accounts are like the ones labelled fake."
    rest = by_target(case.profiles, (chances > 0.5) & ~found.flagged, "learned", reason)
    return Findings(chances, [group for group in kept if len(group.accounts)] + rest)


def _tree(case: Case) -> Findings:
    from sklearn.tree import DecisionTreeClassifier

    table = standardised(burke_features(case.profiles))  # the tree takes values within 1e-7 of each other for equal

    def learn(labels: Labels) -> Floats:
        tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, ccp_alpha=0.002, random_state=0)
        return np.asarray(tree.fit(table[labels != UNKNOWN], labels[labels != UNKNOWN]).predict_proba(table)[:, 1])

    return _learned(case, learn, "A decision tree on Burke's features puts these accounts with the ones labelled fake.")


def _hysad(case: Case) -> Findings:
    reason = "In the five most telling of Burke's features, these accounts are like the ones labelled fake."
    return _learned(case, hysad(burke_features(case.profiles)), reason)


def _learned(case: Case, learn: Learner, reason: str) -> Findings:
    chances = case.chances(for_a_minority(learn))
    return Findings(chances, by_target(case.profiles, chances > 0.5, "learned", reason))


def _pca(case: Case) -> Findings:
    profiles = case.profiles
    loadings = pca_loadings(replace(profiles.histories, strengths=profiles.as_given(profiles.ratings)))
    count = int(unlabelled(profiles).flagged.sum()) if case.count is None else case.count
    reason = "These accounts add least to the three main axes along which accounts differ."
    return Findings(1 / (1 + len(profiles) * loadings), by_target(profiles, least(loadings, count), "pca", reason))


def _fraudar(case: Case) -> Findings:
    from reticent.shilling.fraudar import dense_blocks

    found = Findings(np.zeros(len(case.profiles)))
    for block in islice(dense_blocks(case.profiles), case.blocks):
        accounts = block.accounts[~found.flagged[block.accounts]]
        scores = block.cores / block.cores.max() / 2
        scores[accounts] += 0.5
        reason = f"These accounts and {len(block.items):,} items form a block of density {block.density:.3g}."
        found |= Findings(scores, [Suspects(accounts, "block", reason)] if len(accounts) else [])
    return found


def _overlap(case: Case) -> Findings:
    scores = crowdedness(case.profiles)
    reason = "These accounts, and those who rate the same items, have more of their items in common than the rest do."
    return Findings(scores, by_target(case.profiles, scores > otsu(scores), "overlap", reason))


METHODS: dict[str, Callable[[Case], Findings]] = {
    "default": _default,
    "tree": _tree,
    "hysad": _hysad,
    "pca": _pca,
    "fraudar": _fraudar,
    "overlap": _overlap,
}
LEARNERS = ("default", "tree", "hysad")


def check(method: str, case: Case) -> None:
    if method in ("tree", "hysad") and case.profiles.scale is None:
        raise OptionError(f"--method {method} needs ratings, and the table has none that differ.")
    if method in ("tree", "hysad") and not case.can_learn:
        raise OptionError(f"--method {method} needs --labels for at least {FOLDS} fake and {FOLDS} genuine accounts.")
    if case.count is not None and (method != "pca" or not 0 <= case.count <= len(case.profiles)):
        raise OptionError("--count goes with --method pca, and is from 0 to the number of accounts.")
    if case.blocks < 1 or (case.blocks > 1 and method != "fraudar"):
        raise OptionError("--blocks goes with --method fraudar, and is 1 or more.")
