"""What a method finds, with accounts and items still as numbers."""

from dataclasses import dataclass, field

import numpy as np

from reticent.shilling.profiles import Floats, Mask, Places


@dataclass(frozen=True, repr=False, eq=False)
class Suspects:
    accounts: Places
    kind: str
    reason: str
    evidence: float | None = None
    """−ln p, after paying for the width of the search."""
    targets: Places | None = None
    """Where the search itself names them."""


@dataclass(frozen=True, repr=False, eq=False)
class Findings:
    scores: Floats
    """For each account; higher is more suspect."""
    groups: list[Suspects] = field(default_factory=list)
    """No account is in two. Those in any are the flagged ones."""

    def __or__(self, more: Findings) -> Findings:
        return Findings(np.maximum(self.scores, more.scores), self.groups + more.groups)

    @property
    def flagged(self) -> Mask:
        flagged = np.zeros(len(self.scores), np.bool_)
        for group in self.groups:
            flagged[group.accounts] = True
        return flagged
