"""Item-based recommendation on exponential ElGamal (Badsha, Yi and Khalil, "A Practical Privacy-Preserving Recommender
System", 2016).

Readers encrypt their ratings, and the product of each pair, under a key of which every one of them holds a part. Only
the totals are opened. They give the server each item's mean and the cosines between items. A reader then asks under a
key of their own, and gets Σ w·(rating − mean) and Σ w over the items that they rated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.data.interactions import Interactions
from reticent.errors import MessageError, OptionError
from reticent.protocols.canny import elgamal, group
from reticent.protocols.canny.elgamal import COLUMNS, Ciphertext
from reticent.protocols.options import Options
from reticent.protocols.packets import Packet
from reticent.protocols.report import Report
from reticent.protocols.transport import Link, Party, run
from reticent.protocols.trial import Size, Trial

type Integers = NDArray[np.int64]

LARGEST = 100
"""No rating is further from 0 in whole units, and a cosine of 1 is this weight."""
SERVER, MEANS = "server", Packet("<i8")

_USUAL, _MOST = Size(100, 20), Size(2000, 100)
_QUERIES, _MOST_WORK = 20, 2_000_000
_CELL = 2 * group.SIZE

_LEARNED = {
    "reader": "Each item's mean. If it asked: its own predictions and their weights, which over several queries would "
    "give it the cosines.",
    "server": "Exact totals over all readers: each item's raters and sum, and each pair's sum of products. They have "
    "no noise, so two runs that differ by one reader give that reader away. Of a query, only who asked.",
}


@dataclass(frozen=True, repr=False)
class Profile:
    ratings: Integers
    """In whole units, and 0 where there is none."""
    rated: Integers

    def statistic(self) -> Integers:
        products = np.outer(self.ratings, self.ratings)[np.triu_indices(len(self.ratings))]
        return np.concatenate([self.ratings, self.rated, products])

    def query(self, means: Integers) -> Integers:
        return np.array([(self.ratings - means) * self.rated, self.rated])


def model_of(totals: Integers, items: int) -> tuple[Integers, Integers]:
    """The means in whole units, and the weights. An item has no weight on itself, or on one that is unlike it."""
    sums, raters, upper = np.split(totals, [items, 2 * items])
    products = np.zeros((items, items))
    products[np.triu_indices(items)] = upper
    lengths = np.sqrt(np.maximum(products.diagonal(), 1))
    cosines = np.triu(products / lengths / lengths[:, None], 1).clip(0)
    means = np.where(raters, sums / np.maximum(raters, 1), sums.sum() / (raters.sum() or 1))
    return np.rint(means).astype(np.int64), np.rint(LARGEST * (cosines + cosines.T)).astype(np.int64)


def predictions(means: Integers, scores: Integers) -> NDArray[np.float64]:
    return np.asarray(means + scores[0] / np.maximum(scores[1], 1), np.float64)


def encrypted(values: Sequence[int], key: group.Point) -> bytes:
    """Each by itself, so that the server can weigh each."""
    return b"".join(bytes(elgamal.encrypt([value], [key])[0]) for value in values)


def weighed(body: bytes, weights: Sequence[Sequence[int]], key: group.Point) -> bytes:
    """For each row of weights, their sum with the encrypted values, made fresh."""
    cells = [Ciphertext.read(body[at : at + _CELL], 1) for at in range(0, len(body), _CELL)]
    terms = ([cell.times(weight) for cell, weight in zip(cells, row, strict=True) if weight] for row in weights)
    return b"".join(bytes(reduce(add, some, elgamal.encrypt([0], [key])[0])) for some in terms)


def decrypted(body: bytes, secret: int, limit: int) -> list[int]:
    points = group.read_points(body, len(body) // group.SIZE)
    pairs = zip(points[::2], points[1::2], strict=True)
    return group.logarithms([group.subtract(body, group.times(secret, head)) for head, body in pairs], limit)


async def reader(link: Link, profile: Profile, asks: bool) -> NDArray[np.float64] | None:
    parts, statistic = [group.random_scalar() for _ in range(COLUMNS)], profile.statistic().tolist()
    link.send(SERVER, "part of key", b"".join(map(group.times_base, parts)))
    key = group.read_points((await link.receive("key", SERVER)).body, COLUMNS)
    link.send(SERVER, "contribution", bytes(elgamal.encrypt(statistic, key)[0]))
    total = Ciphertext.read((await link.receive("total", SERVER)).body, len(statistic))
    share, proof = elgamal.decryption_share(total, parts, link.name)
    link.send(SERVER, "share", share)
    link.send(SERVER, "proof", proof)
    [means] = MEANS.read((await link.receive("means", SERVER)).body)
    if not asks:
        return None
    secret = group.random_scalar()
    own = group.times_base(secret)
    link.send(SERVER, "query", own + encrypted(profile.query(means).ravel().tolist(), own))
    scores = decrypted((await link.receive("scores", SERVER)).body, secret, 2 * LARGEST**2 * len(means))
    return predictions(means, np.reshape(scores, (2, -1)))


async def server(link: Link, readers: Sequence[str], items: int) -> Integers:
    """The totals."""
    length = items * (items + 5) // 2
    parts = [group.read_points((await link.receive("part of key", name)).body, COLUMNS) for name in readers]
    _tell(link, readers, "key", b"".join(map(group.total, zip(*parts, strict=True))))
    total = Ciphertext.of_nothing(length)
    for _ in readers:
        total += Ciphertext.read((await link.receive("contribution")).body, length)
    _tell(link, readers, "total", bytes(total))
    points = total.bodies
    for name, part in zip(readers, parts, strict=True):
        share, proof = (await link.receive("share", name)).body, (await link.receive("proof", name)).body
        try:
            points = list(
                map(group.subtract, points, elgamal.checked_share(total, share, proof, part, name), strict=True)
            )
        except MessageError as error:
            raise MessageError(f"The share of {name} was refused: {error}.") from None
    totals = np.array(group.logarithms(points[:length], LARGEST**2 * len(readers)))
    means, weights = model_of(totals, items)
    _tell(link, readers, "means", MEANS.write(means))
    while query := await link.listen("query"):
        [key], cells = group.read_points(query.body[: group.SIZE], 1), query.body[group.SIZE :]
        halves = cells[: items * _CELL], cells[items * _CELL :]
        link.send(query.sender, "scores", b"".join(weighed(half, weights.tolist(), key) for half in halves))
    return totals


def _tell(link: Link, readers: Sequence[str], topic: str, body: bytes) -> None:
    for name in readers:
        link.send(name, topic, body)


def simulate(log: Interactions, options: Options) -> Report:
    whole = Trial.of(log, options, _USUAL, _MOST)
    trial = whole.asking(options.queries or _QUERIES, options.seed)
    askers, names = np.flatnonzero(trial.hidden.lengths), [f"reader {n}" for n in range(len(trial.known))]
    if (len(names) + len(askers)) * trial.items**2 > _MOST_WORK:
        most = _MOST_WORK // trial.items**2
        raise OptionError(f"With {trial.items} items, --readers and --queries are limited to {most:,} together.")
    unit = 10.0 ** math.ceil(math.log10(max(-trial.scale.low, trial.scale.high) / LARGEST))
    profiles = [
        Profile(np.rint(np.nan_to_num(row) / unit).astype(np.int64), (~np.isnan(row)).astype(np.int64))
        for row in trial.table
    ]
    parties = [Party(names[n], reader, profile, n in askers, crowd=True) for n, profile in enumerate(profiles)]
    parties.append(Party(SERVER, server, names, trial.items))
    done = run(parties, processes=options.processes, keep=options.transcripts)

    means, weights = model_of(np.sum([profile.statistic() for profile in profiles], axis=0), trial.items)
    plain = unit * np.array([predictions(means, profile.query(means) @ weights) for profile in profiles])
    found: NDArray[Any] = np.zeros_like(plain)
    found[askers] = unit * np.array([done.results[names[n]] for n in askers])
    accuracy = trial.errors(found[trial.hidden.owners, trial.hidden.items])
    accuracy["largest_difference_from_plaintext"] = float(np.abs(found - plain)[askers].max())
    accuracy |= whole.errors(plain[whole.hidden.owners, whole.hidden.items], "if_all_asked_")
    rounding = (
        f"Ratings and means are rounded to {unit:g}, and cosines to {1 / LARGEST:g}. Readers who asked: "
        f"{len(askers):,} (--queries). The figures for all asking are from plaintext."
    )
    return Report("badsha", trial.sizes, done, _LEARNED, accuracy, notes=(*trial.notes, rounding))
