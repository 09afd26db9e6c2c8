"""Readers who alone join two communities of taste (Ramakrishnan et al., "Privacy Risks in Recommender Systems", 2001).

Link the readers who share at least w items. A straddler is an articulation point of that graph for some w from 1 to 10.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from reticent.audit.figures import Figure, exactly, ratio, share_of
from reticent.audit.findings import CannotRunError, Check, Outcome
from reticent.audit.records import Records

_WIDTHS = range(1, 11)
_READERS, _LISTS, _LIST_LENGTH, _FEW = 2000, 300, 10, 5

STRADDLERS = Check(
    "Straddlers",
    "rate",
    "The share of readers who are the only link between others, so that a recommendation across that link points to "
    "them (Ramakrishnan).",
    "A log in which nobody is the only link.",
    f"Publish no pair of items that rests on fewer than {_FEW} readers, or publish only a private model, whose noise "
    "covers any one reader's pairs.",
)


def straddlers(records: Records, seed: int) -> Outcome:
    if len(records) < 3:
        raise CannotRunError("It takes three readers for one to stand between two.")
    rng, matrix = np.random.default_rng(seed), records.matrix()
    sample = matrix[np.sort(rng.permutation(len(records))[:_READERS])]
    flags = straddling(sample)
    details: dict[str, Figure | float] = {
        f"straddlers at w = {width}": int(row.sum()) for width, row in zip(_WIDTHS, flags, strict=True)
    }
    rare = _rare_pairs(matrix, rng)
    details[f"related pairs with fewer than {_FEW} readers"] = rare
    is_whole, anywhere = len(records) <= _READERS, flags.sum(axis=0) > 0
    among = "all" if is_whole else "a sample, whose graph is thinner than the whole log's, of"
    method = (
        f"Readers who share w items were linked, among {among} {len(anywhere):,} readers. The pairs are those that a "
        f"plain list of {_LIST_LENGTH} related items, by cosine, would publish from the whole log. "
        "Rare ones are a risk even where nobody straddles."
    )
    figure = exactly(anywhere.mean()) if is_whole else share_of(anywhere)
    return Outcome(figure, exactly(0), details, method, verdict="some" if rare.value and not figure.value else None)


def straddling(matrix: sparse.csr_array) -> NDArray[np.bool_]:
    """A row for each w, and a column for each reader."""
    shared = (matrix @ matrix.T).toarray()
    np.fill_diagonal(shared, 0)
    return np.array([articulation_points(shared >= width) for width in _WIDTHS])


def articulation_points(linked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Hopcroft and Tarjan's search: a node is one if nothing below one of its children reaches above it."""
    size = len(linked)
    unseen, depth, cut_off = linked.sum(axis=1) > 0, np.full(size, size), np.zeros(size, np.int64)
    reach = depth.copy()
    for root in range(size):
        path = [root] if unseen[root] else []
        cut_off[path] = -1  # its first child leaves nothing behind
        while path:
            node = path[-1]
            if unseen[node]:
                unseen[node], depth[node] = False, len(path)
                reach[node] = depth[linked[node]].min()
            onward = linked[node] & unseen
            if onward[child := int(onward.argmax())]:
                path.append(child)
                continue
            path.pop()
            if path:
                cut_off[path[-1]] += reach[node] >= depth[path[-1]]
                reach[path[-1]] = min(reach[path[-1]], reach[node])
    return cut_off > 0


def _rare_pairs(matrix: sparse.csr_array, rng: np.random.Generator) -> Figure:
    by_item = matrix.T.tocsr()
    items, norms = rng.permutation(matrix.shape[1])[:_LISTS], np.sqrt(np.diff(by_item.indptr))
    together = (by_item[items] @ matrix).tocsr().sorted_indices()
    rare, listed = [], []
    for item, first, last in zip(items, together.indptr, together.indptr[1:], strict=False):
        others = together.indices[first:last]
        support, others = together.data[first:last][others != item], others[others != item]
        support = support[np.argsort(-support / norms[others], kind="stable")[:_LIST_LENGTH]]
        rare.append(np.count_nonzero(support < _FEW))
        listed.append(len(support))
    return ratio(np.array(rare), np.array(listed))
