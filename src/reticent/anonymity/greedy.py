"""Top-down specialisation (Fung et al., 2005) and bottom-up generalisation (Wang et al., 2004).

Both keep a level for each value, so that equal values get equal cells, and move one node at a time. Information is
measured by the certainty penalty. Nodes of one column share no row, so those that score well move together.
"""

from collections.abc import Sequence

import numpy as np

from reticent.anonymity.domains import Domain
from reticent.anonymity.full_domain import rows_kept, rows_passing
from reticent.anonymity.problem import Problem
from reticent.anonymity.recoding import Recoding, from_levels
from reticent.data.people import Floats, Integers, Mask, classes_of

_NEAR_BEST = 0.5  # without it, a column of thousands of codes would take thousands of steps


def top_down(problem: Problem, budget: int) -> Recoding:
    """From the roots, open the node with the most information gain / (anonymity loss + 1) while the demands hold."""
    domains = problem.domains
    levels: list[Integers] = [np.full(len(domain.column.values), domain.top) for domain in domains]
    barred = [np.zeros(domain.first.shape, np.bool_) for domain in domains]
    kept = np.ones(problem.rows, np.bool_)
    while True:
        cells, scores = _cells(domains, levels), []
        smallest, costs = _smallest(cells, kept).min(), np.sum(list(map(_costs, domains, levels, strict=True)), axis=0)
        for at, (domain, level) in enumerate(zip(domains, levels, strict=True)):
            leaves, lower = np.arange(len(level)), np.maximum(level - 1, 0)
            trial = [*cells[:at], _nodes(domain, lower)[domain.codes], *cells[at + 1 :]]
            stays = rows_passing(problem, trial) & kept
            gains = np.where(stays, _costs(domain, level) - _costs(domain, lower), costs - len(domains)) * kept
            gain, lost = (np.bincount(cells[at], each, len(level)) for each in (gains, kept & ~stays))
            least = np.full(len(level), smallest)
            np.minimum.at(least, cells[at], _smallest(trial, stays))
            score = np.where((gain >= 0) & (lost <= budget - (~kept).sum()), (gain + 1e-9) / (smallest - least + 1), 0)
            scores.append(score[_nodes(domain, level)] * (level > 0) * ~barred[at][level, leaves])
        if not any(score.any() for score in scores):
            return from_levels(domains, levels, kept)
        at, together = _best(scores)
        nodes = _nodes(domains[at], levels[at])
        for moving in (together, nodes == nodes[scores[at].argmax()]):
            lowered = [*levels[:at], levels[at] - moving, *levels[at + 1 :]]
            if (still := rows_kept(problem, _cells(domains, lowered), budget)) is not None:
                levels, kept = lowered, still
                break
        else:
            barred[at][levels[at][moving], moving] = True


def bottom_up(problem: Problem, budget: int) -> Recoding:
    """From the values, close the node with the least information loss / anonymity gain until the demands hold.

    The gain is the number of rows that come to pass, since the smallest class seldom grows in one step.
    """
    domains = problem.domains
    levels: list[Integers] = [np.zeros(len(domain.column.values), np.int64) for domain in domains]
    while (kept := rows_kept(problem, cells := _cells(domains, levels), budget)) is None:
        failing = ~rows_passing(problem, cells)
        raised, scores = [], []
        for at, (domain, level) in enumerate(zip(domains, levels, strict=True)):
            higher = np.maximum(level, min(level[domain.codes[failing]].min() + 1, domain.top))
            nodes = _nodes(domain, higher)
            trial = [*cells[:at], nodes[domain.codes], *cells[at + 1 :]]
            losses = _costs(domain, higher) - _costs(domain, level)
            risen = (higher > level)[domain.codes]
            loss, before, after = (
                np.bincount(trial[at], each, len(level))
                for each in (losses, failing & risen, ~rows_passing(problem, trial) & risen)
            )
            scores.append(((np.maximum(before - after, 0) + 0.01 * before) / (loss + 1e-9))[nodes])
            raised.append(higher)
        at, together = _best(scores)
        levels[at] = np.where(together, raised[at], levels[at])
    return from_levels(domains, levels, kept)


def _best(scores: Sequence[Floats]) -> tuple[int, Mask]:
    """The column with the best score, and which of its values move."""
    tops = [score.max() for score in scores]
    at = int(np.argmax(tops))
    bar = min(max(tops[:at] + tops[at + 1 :], default=0), _NEAR_BEST * tops[at])
    return at, (scores[at] >= bar) & (scores[at] > 0)


def _nodes(domain: Domain, levels: Integers) -> Integers:
    return domain.first[levels, np.arange(len(levels))]


def _cells(domains: Sequence[Domain], levels: Sequence[Integers]) -> list[Integers]:
    return [_nodes(domain, level)[domain.codes] for domain, level in zip(domains, levels, strict=True)]


def _costs(domain: Domain, levels: Integers) -> Floats:
    return domain.shares[levels, np.arange(len(levels))][domain.codes]


def _smallest(cells: Sequence[Integers], kept: Mask) -> Integers:
    """The size of each row's class, or of the table where the row is left out."""
    classes = classes_of(cells)
    return np.where(kept, np.bincount(classes)[classes], len(kept))
