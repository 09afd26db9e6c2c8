"""Readers who ask one another for ratings, directly or by way of super-peers. A method supplies the `Face`.

    prediction = own mean + Σ similarity·(rating − its reader's mean) / Σ similarity

over the most similar peers who rated the item.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from reticent.data.interactions import Interactions
from reticent.data.ratings import levels_of, nearest_level
from reticent.errors import OptionError
from reticent.evaluation.disclosure import uncertainty
from reticent.models.methods.neighbourhood import Neighbourhood, Rule
from reticent.protocols.options import Options
from reticent.protocols.packets import Packet
from reticent.protocols.transport import Link, Message, Party, Run, run
from reticent.protocols.trial import Size, Trial

NEIGHBOURS, SHRINKAGE = 40, 100
QUERY = Packet("<i4", "<i4", "u1")  # a ticket, the items asked about, the asker's introduction
REPLY = Packet("<i4", "<f8", "<i4", "<f4")  # the ticket, the similarity, places among those items, deviations
_VOTES = Packet("<f8", "<f8")

_USUAL, _MOST = Size(1000, 2000), Size(5000, 5000)
_USUAL_QUERIES, _MOST_MESSAGES = 200, 1_000_000


class Face(Protocol):
    """All of a reader that others may come to see."""

    @property
    def deviations(self) -> NDArray[np.float32]:
        """For each item, the rating less the reader's mean, or NaN."""

    def introduction(self) -> bytes: ...

    def similarity(self, introduction: bytes) -> float: ...


def trial_of(log: Interactions, options: Options) -> Trial:
    trial = Trial.of(log, options, _USUAL, _MOST).asking(options.queries or _USUAL_QUERIES, options.seed)
    if (readers := len(trial.known)) * np.count_nonzero(trial.hidden.lengths) > _MOST_MESSAGES:
        raise OptionError(f"Among {readers:,} readers, --queries is limited to {_MOST_MESSAGES // readers:,}.")
    return trial


def consult(
    trial: Trial, faces: Sequence[Face], options: Options, super_peers: int = 0, asked: float = 1
) -> tuple[Run, NDArray[np.float64], int]:
    """The run, a prediction for each hidden rating, and how many ratings were given in some reply."""
    names, supers = [f"reader {n}" for n in range(len(faces))], [f"super-peer {n}" for n in range(super_peers)]
    seeds = iter(np.random.SeedSequence(options.seed).spawn(len(names) + len(supers)))
    whom = (supers, 1) if supers else (names, asked)
    parties = [
        Party(name, _reader, face, trial.wanted(n), *whom, next(seeds), crowd=True)
        for n, (name, face) in enumerate(zip(names, faces, strict=True))
    ]
    each = -(-NEIGHBOURS // max(super_peers, 1))
    parties += [
        Party(name, _super_peer, names[n::super_peers], asked, each, next(seeds), crowd=True)
        for n, name in enumerate(supers)
    ]
    done = run(parties, processes=options.processes, keep=options.transcripts)
    departures, told = zip(*(done.results[name] for name in names), strict=True)
    return done, trial.own_means() + np.concatenate(departures), sum(told)


async def _reader(
    link: Link, face: Face, wanted: NDArray[np.int32], peers: Sequence[str], asked: float, seed: np.random.SeedSequence
) -> tuple[NDArray[np.float64], int]:
    if len(wanted):
        query = QUERY.write(0, wanted, np.frombuffer(face.introduction(), np.uint8))
        for peer in _some([peer for peer in peers if peer != link.name], asked, np.random.default_rng(seed)):
            link.send(peer, "query", query)

    told = np.zeros(len(face.deviations), np.bool_)
    while message := await link.listen("query"):
        ticket, items, introduction = QUERY.read(message.body)
        places = np.flatnonzero(~np.isnan(face.deviations[items]))
        if len(places) and (similarity := face.similarity(introduction.tobytes())) > 0:
            link.send(message.sender, "reply", REPLY.write(ticket, similarity, places, face.deviations[items[places]]))
            told[items[places]] = True

    votes = _votes(await _all(link, "reply"), len(wanted), NEIGHBOURS)
    for message in await _all(link, "votes"):
        votes += _VOTES.read(message.body)
    return votes[0] / np.maximum(votes[1], 1e-30), int(told.sum())


async def _super_peer(link: Link, group: Sequence[str], asked: float, most: int, seed: np.random.SeedSequence) -> None:
    """It passes queries on without the askers' names, and answers each with one sum over its group."""
    rng, queries = np.random.default_rng(seed), await _all(link, "query", patience=-1)
    queries = [queries[place] for place in rng.permutation(len(queries))]
    for ticket, query in enumerate(queries):
        body = QUERY.write(ticket, *QUERY.read(query.body)[1:])
        for peer in _some([peer for peer in group if peer != query.sender], asked, rng):
            link.send(peer, "query", body)
    replies = defaultdict(list)
    for reply in await _all(link, "reply", patience=-1):
        replies[int(REPLY.read(reply.body)[0][0])].append(reply)
    for ticket, query in enumerate(queries):
        link.send(query.sender, "votes", _VOTES.write(*_votes(replies[ticket], len(QUERY.read(query.body)[1]), most)))


async def _all(link: Link, topic: str, patience: int = 0) -> list[Message]:
    """In an order that does not depend on which came first."""
    messages = []
    while message := await link.listen(topic, patience=patience):
        messages.append(message)
    return sorted(messages)


def _some(peers: list[str], share: float, rng: np.random.Generator) -> list[str]:
    return [peers[place] for place in rng.permutation(len(peers))[: round(share * len(peers))]]


def _votes(replies: Sequence[Message], items: int, most: int) -> NDArray[np.float64]:
    """For each item, Σ similarity·deviation and Σ similarity over the `most` most similar who gave it."""
    votes, voters = np.zeros((2, items)), np.zeros(items, np.int64)
    for _, similarity, places, deviations in sorted((REPLY.read(r.body) for r in replies), key=lambda r: -r[1][0]):
        has_room = voters[places] < most
        voters[places] += 1
        votes[0, places] += similarity * deviations * has_room
        votes[1, places] += similarity * has_room
    return votes


def central(trial: Trial) -> NDArray[np.float32]:
    """The same neighbourhoods, by Pearson's correlation, on a server that holds every true rating."""
    rule, known = Rule(True, "pearson", "mean", NEIGHBOURS, False, SHRINKAGE, 0), trial.known
    arrays = known.starts.astype(np.int32), known.items, known.strengths
    model = Neighbourhood(np.arange(trial.items, dtype=np.int32), trial.ends, rule.packed(), *arrays)
    return model.predict(known, trial.hidden, np.empty(0, np.int32))


def privacy_loss(trial: Trial, shown: NDArray[Any]) -> float:
    """Agrawal and Aggarwal's, of a known rating to someone who sees what is shown for it."""
    levels, shown = levels_of(trial.known.strengths), shown.astype(np.float32)
    marks = levels_of(shown)
    joint = np.zeros((len(levels), len(marks)))
    np.add.at(joint, (nearest_level(trial.known.strengths, levels), nearest_level(shown, marks)), 1)
    return uncertainty(joint)[1]
