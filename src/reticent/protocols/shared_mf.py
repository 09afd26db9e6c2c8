"""Matrix factorisation over two-server secret sharing. It is a substitute for the garbled circuits of Nikolaenko et al.
("Privacy-Preserving Matrix Factorization", 2013), and minimises the same loss, with biases:

    Σ (r − mean − b_u − b_i − p_u·q_i)² + λ·Σ |p_u|² + λ·Σ |q_i|².

A reader fits b_u and p_u for itself, and they never leave it. It shares the gradient for every item, with zeros for
those that it did not rate. The first server scales each item's summed gradient by the curvature that an item with so
many typical raters would have, which is nearly a step of alternating least squares for a fraction of the bytes.

Unlike a circuit, this opens the sums of every round. They are exact, so they are not private.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.data.histories import Histories
from reticent.data.interactions import Interactions
from reticent.data.likes import RatingScale
from reticent.errors import MessageError
from reticent.models.methods.base import Floats, less
from reticent.models.methods.ridge import regress
from reticent.protocols import sharing, transport
from reticent.protocols.faults import Fault, blaming
from reticent.protocols.options import Options
from reticent.protocols.report import Report
from reticent.protocols.sharing import FIRST, SECOND
from reticent.protocols.transport import Link, Party
from reticent.protocols.trial import Size, Trial

USUAL, MOST = Size(2000, 2000), Size(sharing.MAX_READERS, 20_000)
RANK, ROUNDS = 8, 16

_BIAS_RIDGE, _RIDGE = 5.0, 10.0
_DOUBT = 0.02  # as in `biased_table`
_START = 0.1
_WIDTH = 4  # ratings are scaled to span this, as five stars do
_LONG = 256  # a reader counts towards the typical rater by their number of ratings, up to this


@dataclass(frozen=True)
class Terms:
    """What all parties know."""

    items: int
    rank: int
    rounds: int
    scale: RatingScale

    @property
    def width(self) -> int:
        return 1 + self.rank

    @property
    def ridges(self) -> NDArray[np.float64]:
        return np.diag([_BIAS_RIDGE, *[_RIDGE] * self.rank])

    @property
    def step(self) -> float:
        return (self.scale.high - self.scale.low) / _WIDTH


class Rater:
    """A reader's arithmetic. A table has a row for each item: its mean, then its factors."""

    def __init__(self, terms: Terms, ratings: Histories) -> None:
        self._terms = terms
        self._ratings = replace(ratings, strengths=(ratings.strengths - terms.scale.middle) / terms.step)

    def census(self) -> NDArray[np.int32]:
        """For each item, whether it was rated and how."""
        numbers = np.zeros((2, self._terms.items), np.float32)
        numbers[0, self._ratings.items], numbers[1, self._ratings.items] = 1, self._ratings.strengths
        return sharing.rounded(numbers).ravel()

    def gradient(self, table: Floats) -> NDArray[np.int32]:
        """A row for each item, and then the reader's part in the typical curvature."""
        items, own = self._ratings.items, self._fit(table)
        errors, inputs = self._ratings.strengths - _ratings_of(table[items], own), np.append(1, own[1:])
        numbers = np.zeros((len(table) + len(own), len(own)), np.int32)
        numbers[items] = sharing.rounded(np.outer(errors, inputs))
        numbers[len(table) :] = sharing.rounded(np.outer(inputs, inputs) * min(len(items) / _LONG, 1))
        return numbers.ravel()

    def predict(self, table: Floats, wanted: NDArray[np.int32]) -> NDArray[Any]:
        return self._terms.scale.middle + self._terms.step * _ratings_of(table[wanted], self._fit(table))

    def _fit(self, table: Floats) -> Floats:
        rows = table[self._ratings.items]
        ratings = replace(less(self._ratings, rows[:, 0]), items=np.arange(len(rows), dtype=np.int32))
        rows[:, 0] = 1
        return np.asarray(regress(ratings, rows, self._terms.ridges)[0])


class Fitter:
    """The first server's arithmetic, on sums alone."""

    def __init__(self, terms: Terms, census: NDArray[np.float64]) -> None:
        self._terms, (self._counts, sums) = terms, census.reshape(2, -1)
        self._mean = sums.sum() / max(self._counts.sum(), 1)
        self._rows = np.random.default_rng(0).normal(0, _START, (terms.items, terms.width))
        self._rows[:, 0] = (sums - self._mean * self._counts) / (self._counts + _BIAS_RIDGE)

    @property
    def table(self) -> Floats:
        return np.column_stack([self._mean + self._rows[:, 0], self._rows[:, 1:]]).astype(np.float32)

    def step(self, sums: NDArray[np.float64]) -> None:
        gradients, typical = np.split(sums.reshape(-1, self._terms.width), [self._terms.items])
        counts = self._counts[:, None, None]
        ridges = self._terms.ridges + counts * np.diag([0, *[_DOUBT] * self._terms.rank])
        curvatures = counts * typical / (typical[0, 0] or 1) + ridges
        self._rows += np.linalg.solve(curvatures, gradients[..., None] - ridges @ self._rows[..., None])[..., 0]


def _ratings_of(rows: Floats, own: Floats) -> Floats:
    return np.asarray(rows[:, 0] + own[0] + rows[:, 1:] @ own[1:])


async def reader(link: Link, terms: Terms, ratings: Histories, wanted: NDArray[np.int32]) -> NDArray[Any]:
    rater, sharer = Rater(terms, ratings), sharing.Sharer(link)

    async def table() -> Floats:
        with blaming(FIRST, "table"):
            body = (await link.receive("call", FIRST)).body
            if not np.isfinite(numbers := sharing.read_numbers(body, terms.items * terms.width, np.float32)).all():
                raise MessageError("it holds what is no number")
        return numbers.reshape(terms.items, terms.width)

    await link.receive("call", FIRST)
    sharer.send(rater.census())
    for _ in range(terms.rounds):
        sharer.send(rater.gradient(await table()))
    return rater.predict(await table(), wanted)


async def first_server(link: Link, terms: Terms) -> tuple[Floats, list[Fault]]:
    collector = sharing.Collector(link)
    await collector.enrol()
    fitter = Fitter(terms, await collector.total(b"", 2 * terms.items))
    for _ in range(terms.rounds):
        fitter.step(await collector.total(fitter.table.tobytes(), (terms.items + terms.width) * terms.width))
    published = fitter.table.tobytes()
    for name in collector.readers:
        link.send(name, "call", published)
    return fitter.table, collector.faults


def parties(trial: Trial, terms: Terms) -> list[Party]:
    readers = [
        Party(f"reader {n + 1}", reader, terms, trial.known.between(n, n + 1), trial.wanted(n), crowd=True)
        for n in range(len(trial.known))
    ]
    return [Party(FIRST, first_server, terms), Party(SECOND, sharing.second_server, 1 + terms.rounds), *readers]


def in_the_clear(known: Histories, terms: Terms) -> Floats:
    """The plaintext counterpart: the same rounded numbers, added up in one place."""
    raters = [Rater(terms, known.between(n, n + 1)) for n in range(len(known))]
    fitter = Fitter(terms, np.asarray(sum(rater.census() for rater in raters)) / sharing.UNIT)
    for _ in range(terms.rounds):
        table = fitter.table
        fitter.step(np.asarray(sum(rater.gradient(table) for rater in raters)) / sharing.UNIT)
    return fitter.table


def simulate(log: Interactions, options: Options) -> Report:
    trial = Trial.of(log, options, USUAL, MOST)
    terms = Terms(trial.items, options.rank or RANK, options.rounds or ROUNDS, trial.scale)
    everyone = parties(trial, terms)
    run = transport.run(everyone, processes=options.processes, keep=options.transcripts)
    table, faults = run.results[FIRST]
    accuracy = trial.errors(np.concatenate([run.results[party.name] for party in everyone if party.crowd]))
    accuracy["largest_difference_from_plaintext"] = float(np.abs(table - in_the_clear(trial.known, terms)).max())
    learned = {
        FIRST: "who took part, each item's number of ratings and their sum, and each round's summed gradients. "
        "These are exact: for an item with few raters, they show those raters' ratings and factors, without a name.",
        SECOND: "who took part, and a random key from each.",
        "reader": "every item's factors, in each round.",
    }
    substitute = "Secret sharing between two servers stands in for Nikolaenko's garbled circuits. It adds no noise."
    return Report("shared-mf", trial.sizes, run, learned, accuracy, notes=[substitute, *trial.notes, *map(str, faults)])
