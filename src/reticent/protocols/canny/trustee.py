"""A trustee's part: to hold a share of the key, keep the budget, add noise, and open one agreed total in each round."""

from typing import Self

from msgspec import msgpack

from reticent.errors import MessageError
from reticent.protocols.canny import bounds, elgamal, keys
from reticent.protocols.canny.committee import SITE, Committee, Identity
from reticent.protocols.canny.group import Point
from reticent.protocols.canny.rounds import Adder, Entry, Round
from reticent.protocols.faults import blaming, read
from reticent.protocols.parties import Link


class Trustee:
    """Each play returns the trustee as it then stands, to be kept for the next."""

    def __init__(self, committee: Committee, me: Identity, spent: int = 0) -> None:
        self.committee, self.me = committee, me
        self.key: list[Point] = []
        self.secrets: list[int] = []
        self.spent = spent

    async def make_key(self, link: Link) -> Self:
        link.send(SITE, "dealing", keys.signed_dealing(self.committee, self.me, self.dealing()))
        with blaming(SITE, "list of dealings"):
            dealings = read((await link.receive("dealings", SITE)).body, dict[int, bytes])
        ceremony = keys.Ceremony(self.committee, dealings)
        link.send(SITE, "complaint", keys.signed_complaints(self.committee, self.me, self.complaints(ceremony)))
        with blaming(SITE, "list of complaints"):
            self.key = ceremony.settle(read((await link.receive("complaints", SITE)).body, dict[int, bytes])).points
            self.secrets = ceremony.secrets_of(self.me)
        return self

    async def take_round(self, link: Link) -> Self:
        """If the site falls silent, the round's budget stays spent."""
        if (request := await link.listen("request", SITE, patience=1)) is None:
            return self
        with blaming(SITE, "request"):
            current = self._consent(request.body)
        link.send(SITE, "consent", self.me.sign(self.committee.context("request"), request.body))
        if current.noise.scale:
            link.send(SITE, "noise", self.me.sign(current.context("noise"), self.sealed_noise(current)))

        adder = Adder(current)
        while (message := await link.listen("entry", SITE, patience=1)) and message.body:
            with blaming(SITE, "entry"):
                entry = read(message.body, Entry)
            adder.add(entry)
        tally = adder.tally()
        link.send(SITE, "tally", self.me.sign(current.context("tally"), msgpack.encode(tally)))

        if (votes := await link.listen("votes", SITE, patience=1)) is None:
            return self
        with blaming(SITE, "total"):
            agreed = self.committee.agreed(current.context("tally"), read(votes.body, dict[int, bytes]))
            if agreed != msgpack.encode(tally):
                raise MessageError("it is not the one that this trustee added up")
            if current.noise.scale and tally.draws < self.committee.quorum:
                raise MessageError("it holds too little noise")
        total = elgamal.Ciphertext.read(tally.total, current.bounds.length)
        link.send(SITE, "decryption share", self.decryption_share(current, total))
        return self

    def dealing(self) -> keys.Dealing:
        return keys.deal(self.committee, self.me.number)

    def complaints(self, ceremony: keys.Ceremony) -> list[keys.Complaint]:
        return ceremony.complaints_of(self.me)

    def sealed_noise(self, current: Round) -> bytes:
        context = current.context("sealed", self.me.number)
        return msgpack.encode(bounds.seal(current.noise.draw(), current.noise.bounds, self.key, context))

    def decryption_share(self, current: Round, total: elgamal.Ciphertext) -> bytes:
        return msgpack.encode(elgamal.decryption_share(total, self.secrets, current.context("share", self.me.number)))

    def _consent(self, packed: bytes) -> Round:
        current = Round(self.committee, packed)
        if current.key != self.key:
            raise MessageError("it is for another key")
        if current.request.spent < self.spent:
            raise MessageError("that part of the budget is spent")
        self.spent = current.request.spent + current.request.share
        return current
