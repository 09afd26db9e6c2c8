"""Learning `Centres`: one round for each epoch of a server, or a few for a build.

A reader adds their point to the whole, and with a sign to each split on their path. Every node's sum follows from
those, and the root's is sharper than if it were added up from the leaves.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from reticent.data.histories import Histories, Readers
from reticent.models.methods import bounded
from reticent.models.methods.centres import MAX_DEPTH, SIZE, Centres
from reticent.models.methods.lesson import Settings, SummedLesson
from reticent.models.methods.survey import Survey
from reticent.models.parts import span
from reticent.models.sums import Learned
from reticent.privacy.curator import Curator

DEPTH = 3
MOST_ITEMS = 2000

_MET_WEIGHT = 0.15  # beside explicit ratings, or groups would differ only in what they met
_ROOT = 0.7
_SEED = 1e-5  # only its direction counts
_UNKNOWN = 1e3  # as the noise of an item that has not been measured
_ROUNDS = {True: (1, 1, 2, 3), False: (1,) * 10}  # each one's part of the budget, by whether there is noise
_SIGMAS_FOR_A_NODE = 4
_SPREAD = 1.5  # groups differ from the root with a variance that grows as this power of it


class Typical(Settings, frozen=True):
    depth: Annotated[int, Meta(ge=1, le=MAX_DEPTH)] = DEPTH


def seeded(items: NDArray[Any], ends: NDArray[Any], moments: Sequence[float], depth: int) -> Centres:
    """Each split is at first along a random direction, which no data has any part in."""
    steps = np.random.default_rng().choice([-_SEED, _SEED], (2**depth - 1, 2 * len(items)))
    centres = np.zeros((2 ** (depth + 1) - 1, 2 * len(items)), np.float32)
    for node, step in enumerate(steps):
        centres[2 * node + 1 : 2 * node + 3] = centres[node] - step, centres[node] + step
    noise = np.full(len(items), _UNKNOWN, np.float32)
    return Centres(items.astype(np.int32), ends.astype(np.float32), np.array(moments, np.float32), noise, centres)


def on_items(earlier: Centres, items: NDArray[Any], ageing: float) -> Centres:
    """For other items, of which the new ones are seeded. What was measured counts for less by `ageing`."""
    fresh = seeded(items, earlier.ends, earlier.moments.tolist(), earlier.depth)
    columns = earlier.columns(span(items, earlier.items))[items]
    kept, centres, noise = np.flatnonzero(columns >= 0), fresh.centres.copy(), fresh.noise.copy()
    centres[:, [*kept, *(kept + len(items))]] = earlier.centres[
        :, [*columns[kept], *(columns[kept] + len(earlier.items))]
    ]
    noise[kept] = np.minimum(earlier.noise[columns[kept]] / max(ageing, 1e-6), _UNKNOWN)
    return replace(fresh, centres=centres, noise=noise)


def tree_sums(ratings: Histories, tree: Centres) -> NDArray[np.int64]:
    """A row for each cell of a point and one for the count, and a column for the root and one for each split."""
    points, width = tree.points(ratings), tree.centres.shape[1]
    paths, codes = tree.paths(points), np.zeros((len(ratings), 2**tree.depth))
    np.put_along_axis(codes, paths[:, :-1] + 1, np.where(paths[:, 1:] % 2, -1, 1) * _split_weight(tree), 1)
    codes[:, 0] = _ROOT
    counted = Histories(
        points.starts + np.arange(len(points) + 1),
        np.insert(points.items, points.starts[1:], width),
        np.insert(points.strengths, points.starts[1:], SIZE * (ratings.lengths > 0)),
    )
    return bounded.product_sums(counted, width + 1, codes)


def improved(tree: Centres, ratings: Readers, curator: Curator, share: int) -> Centres:
    """After one more round. Each node moves from where it stood as far as its new mean is more than noise."""
    noisy = curator.release(ratings.total(lambda block: tree_sums(block, tree)), share)
    coded = noisy.values.reshape(-1, 2**tree.depth).T
    sums, variances = [coded[0] / _ROOT], [(noisy.sigma / _ROOT) ** 2]
    for node, difference in enumerate(coded[1:] / _split_weight(tree)):
        sums += [(sums[node] - difference) / 2, (sums[node] + difference) / 2]
        variances += [(variances[node] + (noisy.sigma / _split_weight(tree)) ** 2) / 4] * 2
    table, deviations = np.array(sums), np.sqrt(variances)
    least = np.maximum(_SIGMAS_FOR_A_NODE * deviations / SIZE, 5)
    is_seen, sizes = table[:, -1] / SIZE > least, np.maximum(table[:, -1] / SIZE, least)
    means, noise = table[:, :-1] / sizes[:, None], np.maximum(deviations / sizes, 1e-9)
    if not is_seen[0]:
        return tree

    trust = tree.noise.astype(np.float64) ** 2 / (tree.noise.astype(np.float64) ** 2 + noise[0] ** 2)
    centres = [tree.centres[0] + np.tile(trust, 2) * (means[0] - tree.centres[0])]
    spread = np.maximum(centres[0][: len(trust)], 1e-9) ** _SPREAD
    for node in range(1, len(means)):
        parent = (node - 1) // 2
        step = tree.centres[node] - tree.centres[parent]
        halves = np.split(means[node] - means[parent] - step, 2)
        change = np.concatenate([_shrunk(half, noise[node], spread) for half in halves])
        centres.append(centres[parent] + step + change * is_seen[node])
    return replace(
        tree, centres=np.array(centres, np.float32).clip(-2, 2), noise=(noise[0] * trust**0.5).astype(np.float32)
    )


def _split_weight(tree: Centres) -> float:
    return float(np.sqrt((1 - _ROOT**2) / tree.depth))


def _shrunk(values: NDArray[np.float64], noise: float, spread: NDArray[np.float64]) -> NDArray[np.float64]:
    """The true values are taken to have a variance in proportion to `spread`."""
    variances = spread * max(float((values**2 - noise**2) @ spread**0.5 / (spread @ spread**0.5)), 0)
    return np.asarray(values * variances / (variances + noise**2))


def typical(lesson: SummedLesson, settings: Typical) -> Learned:
    """Without privacy, ratings get the published form."""
    curator = lesson.curator
    if lesson.ratings is not None and curator.cost is None:
        from reticent.models.methods.frac import typical_profiles

        return typical_profiles(lesson.in_full())
    survey = Survey.of_likes(lesson) if lesson.ratings is None else Survey.of_ratings(lesson)
    head, moments = survey.head.first(MOST_ITEMS), survey.measured
    if len(head) < 2 and moments is None:
        return survey.learned()
    ends, usual = (
        (moments.ends, (moments.mean, moments.deviation, _MET_WEIGHT)) if moments else (np.zeros(0), (0.0, 1.0, 1.0))
    )
    tree, parts = seeded(head.items, ends, usual, settings.depth), _ROUNDS[curator.cost is not None]
    for done, part in enumerate(parts if len(head) else ()):
        tree = improved(tree, head.ratings, curator, curator.remaining * part // sum(parts[done:]))
    return survey.learned(tree)
