"""The site's part. It asks, passes messages on and combines decryption shares, and nobody has to trust it.

Once:        trustees deal shares of a key, and complain of false ones (`keys`).
Each round:  1. A quorum of trustees signs the site's request, which names the key, a query and a part of the budget.
             2. Readers send encrypted answers, and trustees encrypted noise, each proved to be in bounds (`bounds`).
             3. Each trustee checks every proof, adds up what passes, and signs the total (`rounds`).
             4. Shown that a quorum signed the same total, each sends its decryption share, with a proof (`elgamal`).
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from reticent.errors import MessageError
from reticent.protocols.canny import elgamal, group
from reticent.protocols.canny.committee import Committee, trustee_name
from reticent.protocols.canny.keys import Ceremony, PublicKey
from reticent.protocols.canny.rounds import Entry, Request, Round, Tally
from reticent.protocols.faults import Fault, blaming, read
from reticent.protocols.parties import Link


@dataclass(frozen=True, repr=False)
class Opened:
    total: NDArray[np.int64]
    draws: int
    faults: list[Fault]


async def make_key(link: Link, committee: Committee) -> tuple[PublicKey, list[Fault]]:
    site = _Site(link, committee)
    dealings = await site.gather("dealing")
    site.tell(committee.numbers, "dealings", msgpack.encode(dealings))
    complaints = await site.gather("complaint")
    ceremony = Ceremony(committee, dealings)
    key = ceremony.settle(complaints)
    site.tell(committee.numbers, "complaints", msgpack.encode(complaints))
    return key, ceremony.faults


async def take_round(
    link: Link, committee: Committee, key: PublicKey, request: Request, readers: Sequence[str]
) -> Opened:
    site, packed = _Site(link, committee), msgpack.encode(request)
    current = Round(committee, packed)
    site.tell(committee.numbers, "request", packed)
    consents = await site.votes("consent", committee.context("request"), packed)
    call = msgpack.encode(dict(list(consents.items())[: committee.quorum]))
    for number, noise in (await site.gather("noise")).items():
        site.tell(consents, "entry", msgpack.encode(Entry(number, noise)))
    for reader in readers:
        link.send(reader, "call", call)
    invited = set(readers)
    while message := await link.listen("contribution"):
        if message.sender in invited:
            site.tell(consents, "entry", msgpack.encode(Entry(message.sender, message.body)))
    site.tell(consents, "entry", b"")

    votes = await site.votes("tally", current.context("tally"))
    tally = read(committee.agreed(current.context("tally"), votes), Tally)
    site.faults += tally.faults
    if current.noise.scale:
        site.require(tally.draws, "noise")
    site.tell(votes, "votes", msgpack.encode(votes))
    return Opened(await site.open(current, key, tally), tally.draws, site.faults)


class _Site:
    def __init__(self, link: Link, committee: Committee) -> None:
        self._link, self._committee = link, committee
        self.faults: list[Fault] = []

    def tell(self, trustees: Iterable[int], topic: str, body: bytes) -> None:
        for number in trustees:
            self._link.send(trustee_name(number), topic, body)

    async def gather(self, topic: str) -> dict[int, bytes]:
        """The first such message of each trustee that sends one."""
        messages = {n: await self._link.listen(topic, trustee_name(n)) for n in self._committee.numbers}
        return {number: message.body for number, message in messages.items() if message}

    async def votes(self, topic: str, context: object, expected: bytes | None = None) -> Mapping[int, bytes]:
        """The signatures under what is expected, or else under what most trustees signed."""
        camps: defaultdict[bytes, dict[int, bytes]] = defaultdict(dict)
        for number, vote in (await self.gather(topic)).items():
            with blaming(trustee_name(number), topic, self.faults):
                camps[self._committee.verified(number, context, vote)][number] = vote
        votes = camps.pop(expected or max(camps, key=lambda body: len(camps[body]), default=b""), {})
        dissenters = (number for camp in camps.values() for number in camp)
        self.faults += [Fault(trustee_name(number), topic, "it differs from the others'") for number in dissenters]
        self.require(len(votes), topic)
        return votes

    async def open(self, current: Round, key: PublicKey, tally: Tally) -> NDArray[np.int64]:
        total, shares = elgamal.Ciphertext.read(tally.total, current.bounds.length), {}
        for number, packed in (await self.gather("decryption share")).items():
            with blaming(trustee_name(number), "decryption share", self.faults):
                share, proof = read(packed, tuple[bytes, bytes])
                context = current.context("share", number)
                shares[number] = elgamal.checked_share(total, share, proof, key.of_trustee(number), context)
        self.require(len(shares), "decryption share")
        points = elgamal.opened(total, shares)[: current.bounds.length]
        return np.array(group.logarithms(points, current.noise.largest_total(tally.readers, tally.draws)), np.int64)

    def require(self, count: int, what: str) -> None:
        if count < (quorum := self._committee.quorum):
            summary = f"It takes the {what} of {quorum} trustees, and only {count} gave theirs. Nothing was opened."
            raise MessageError(" ".join([summary, *map(str, self.faults)]))
