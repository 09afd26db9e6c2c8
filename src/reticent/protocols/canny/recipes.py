"""Which sums the site asks for, and the model that it makes of them. Nothing here sees a reader."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec import structs

from reticent.models import cell_choice, cell_recipes
from reticent.models.cell_totals import CellTotals
from reticent.models.cells import Cells
from reticent.models.links import Links
from reticent.models.methods.base import Floats
from reticent.models.sums import Learned, ranked
from reticent.privacy.curator import Curator, Noisy
from reticent.protocols.canny.queries import Bits, Projection, Query

type Total = Callable[[Query, int], Noisy]
"""The noisy sum of readers' answers, for a share of the budget, which it charges to the curator."""

_COUNT_SHARE_WITH_SVD = 15
_START = 0.3  # the spread of the first basis around popularity, as a share of it


def by_cells(name: str, total: Total, ids: Sequence[str], curator: Curator) -> Learned:
    """The split channel's recipe."""
    return cell_recipes.learn_from(name, lambda cells, share: _take(total, ids, cells, share), ids, curator)


def svd(total: Total, ids: Sequence[str], curator: Curator, rank: int, rounds: int) -> tuple[Learned, Floats]:
    """Popularity, and the orthonormal A that maximises Σ |pᵀ·A|² over likes p: sum p·(pᵀ·A), orthonormalise, repeat.

    Canny climbs by conjugate gradients. This, the power method, takes one sum for each step and needs no line search.
    """
    counts = _take(total, ids, cell_choice.for_counts(ids, None, None, 0), _COUNT_SHARE_WITH_SVD).counts()
    step = np.random.default_rng(0).normal(0, 1, (len(ids), min(rank, len(ids))))
    step[:, 0] = _START * step[:, 0] + np.maximum(counts.values, 0) / (np.abs(counts.values).mean() or 1)
    for left in range(min(rounds, curator.remaining), 0, -1):
        query = Projection(tuple(ids), np.linalg.qr(step).Q.tolist())
        step = total(query, curator.remaining // left).values.reshape(step.shape)
    return Learned(*ranked(counts), Links.none()), np.ascontiguousarray(np.linalg.qr(step).Q, np.float32)


def _take(total: Total, ids: Sequence[str], cells: Cells, share: int) -> CellTotals:
    """Every item has a cell of its own and none comes out meanwhile, so the shared ones would be encrypted zeros."""
    own = structs.replace(cells, width=0, max_ones=1)
    own = structs.replace(own, max_ones=min(cells.max_ones, own.length))
    return CellTotals(own, total(Bits(own), share), ids)
