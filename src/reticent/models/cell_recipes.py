"""The recipes of `build --channel split`: what two servers would learn, in rounds that share one budget.

Each round is a sum of bits within the limits of one upload. A census of two cells comes first, since a server knows as
much from any earlier epoch. Then come items only, and then links among the items that did best.
"""

from collections.abc import Callable, Sequence

import numpy as np

from reticent.data.histories import Histories, Readers, Seen
from reticent.models import cell_choice
from reticent.models.cell_totals import CellTotals
from reticent.models.cells import Cells, Encoder
from reticent.models.counts import NoisyCounts
from reticent.models.recipes import CENSUS_SHARE, first_count_share
from reticent.models.sums import Learned, Sums, finish, ranked
from reticent.privacy.curator import Curator
from reticent.privacy.halves import unit

_COUNT_SHARE_WITH_STEPS = 25

type Take = Callable[[Cells, int], CellTotals]
"""The noisy total of some cells, for a share of the budget."""


def noisy_total(readers: Readers, ids: Sequence[str], cells: Cells, curator: Curator, share: int) -> CellTotals:
    """What two servers would open. One draw of noise stands for their two halves."""
    sums = readers.total(Encoder(cells, ids).sums) * unit(cells.max_ones)
    return CellTotals(cells, curator.release(sums, share), ids)


class _Rounds:
    def __init__(self, take: Take, ids: Sequence[str], curator: Curator) -> None:
        self.take, self._ids, self._curator = take, ids, curator
        self.audience = take(Cells(1), CENSUS_SHARE).audience()

    def count(self, share: int, known: NoisyCounts | None = None) -> NoisyCounts:
        cells = cell_choice.for_counts(self._ids, known, self.audience, salt=self._curator.remaining)
        counts = self.take(cells, share).counts()
        if known is None or not np.all(known.sigma):
            return counts
        weights = known.sigma**2 / (known.sigma**2 + counts.sigma**2)
        return NoisyCounts(
            known.items, known.values + weights * (counts.values - known.values), weights**0.5 * counts.sigma, True
        )


def learn(name: str, readers: Readers, ids: Sequence[str], curator: Curator) -> Learned:
    """`name` is one of `FOLDABLE`. The timely ones are given strengths that fade."""
    seen = Seen(readers, _thinned) if name in ("trending", "covisitation") else readers
    return learn_from(name, lambda cells, share: noisy_total(seen, ids, cells, curator, share), ids, curator)


def learn_from(name: str, take: Take, ids: Sequence[str], curator: Curator) -> Learned:
    """The same, however the totals are come by. `take` must charge the curator."""
    rounds = _Rounds(take, ids, curator)
    audience = rounds.audience
    if name in ("popularity", "trending"):
        return finish(Sums(audience, rounds.count(curator.remaining)))
    share = min(first_count_share(audience, curator), curator.remaining * 2 // 3)  # items may have been paid for
    if name == "covisitation":
        counts = rounds.count(max(share, _COUNT_SHARE_WITH_STEPS))
        order, estimates = ranked(counts)
        steps = rounds.take(cell_choice.for_steps(ids, order, audience, 0, counts_too=False), curator.remaining)
        return finish(Sums(audience, counts, follows=steps.follows(estimates[np.argsort(order)])))
    counts = rounds.count(share)
    cells = cell_choice.for_pairs(ids, counts, audience, curator.sigma(curator.remaining))
    if cells is None:
        return finish(Sums(audience, rounds.count(curator.remaining, counts)))
    return finish(Sums(audience, counts, rounds.take(cells, curator.remaining).pairs()))


def _thinned(histories: Histories) -> Histories:
    """A bit cannot fade, so a read is kept with its strength as the chance."""
    return histories.where(np.random.default_rng().random(len(histories.items)) < histories.strengths)
