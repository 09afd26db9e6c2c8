"""Distributed key generation (Pedersen, 1991), after which nobody has ever held the secret key.

For each column of the key, each trustee deals out the values of a random polynomial, and publishes its coefficients
times G so that each share can be checked (Feldman). The key is the sum of the constant terms. A dealer proves that it
knows its own, or the last to speak could cancel the others'.

Shares travel encrypted. Whoever gets a bad one complains by revealing, with a proof, the key of that one message. Then
anyone can see which of the two lied. A dishonest dealer can bias the key by dropping out, which is harmless to ElGamal.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched

from msgspec import Struct, msgpack

from reticent.errors import MessageError
from reticent.protocols.canny import group, logs
from reticent.protocols.canny.committee import Committee, Identity, trustee_name
from reticent.protocols.canny.elgamal import COLUMNS
from reticent.protocols.canny.group import BASE, ORDER, Point
from reticent.protocols.faults import Fault, blaming, read


class Dealing(Struct, frozen=True, array_like=True):
    commitments: bytes
    """For each column, the coefficients times G."""
    ephemeral: Point
    shares: bytes
    """For each trustee and column, a share plus a pad that comes from the ephemeral key and the trustee's mailbox."""
    proof: bytes


class Complaint(Struct, frozen=True, array_like=True):
    dealer: int
    shared: Point
    proof: bytes


@dataclass(frozen=True)
class PublicKey:
    commitments: list[list[Point]]

    @property
    def points(self) -> list[Point]:
        """What readers encrypt to."""
        return [column[0] for column in self.commitments]

    def of_trustee(self, number: int) -> list[Point]:
        """That trustee's shares times G."""
        return [group.combination(_powers(number, len(column)), column) for column in self.commitments]


def deal(committee: Committee, dealer: int) -> Dealing:
    polynomials = [[group.random_scalar() for _ in range(committee.quorum)] for _ in range(COLUMNS)]
    commitments = b"".join(group.times_base(coefficient) for column in polynomials for coefficient in column)
    secret = group.random_scalar()
    ephemeral, shares = group.times_base(secret), []
    for number, member in enumerate(committee.members, 1):
        pads = _pads(committee, dealer, number, group.times(secret, member.mailbox))
        powers = _powers(number, committee.quorum)
        shares += [group.dot(powers, column) + pad for column, pad in zip(polynomials, pads, strict=True)]
    context, weights = _knowledge(committee, dealer, commitments, ephemeral)
    known = group.dot(weights, [secret, *(column[0] for column in polynomials)])
    return Dealing(commitments, ephemeral, group.pack_scalars(shares), logs.prove(known, [BASE], context))


class _Dealt:
    """A dealing that has passed the checks that anyone can make."""

    def __init__(self, committee: Committee, dealer: int, dealing: Dealing) -> None:
        self._committee, self._dealer = committee, dealer
        points = group.read_points(dealing.commitments, COLUMNS * committee.quorum)
        self.key = PublicKey([list(column) for column in batched(points, committee.quorum, strict=True)])
        [self.ephemeral] = group.read_points(dealing.ephemeral, 1)
        self._shares = group.read_scalars(dealing.shares, COLUMNS * len(committee.members))
        context, weights = _knowledge(committee, dealer, dealing.commitments, self.ephemeral)
        known = group.combination(weights, [self.ephemeral, *self.key.points])
        if not logs.holds(dealing.proof, [BASE], [known], context):
            raise MessageError("its proof is false")

    def shares_of(self, number: int, shared: Point) -> list[int] | None:
        """`None` if they are not on the polynomials."""
        padded = self._shares[(number - 1) * COLUMNS : number * COLUMNS]
        pads = _pads(self._committee, self._dealer, number, shared)
        shares = [(share - pad) % ORDER for share, pad in zip(padded, pads, strict=True)]
        return shares if list(map(group.times_base, shares)) == self.key.of_trustee(number) else None


class Ceremony:
    """What anyone can work out from the signed dealings and complaints, each by its trustee's number."""

    def __init__(self, committee: Committee, dealings: Mapping[int, bytes]) -> None:
        self._committee = committee
        self.faults: list[Fault] = []
        self._dealt: dict[int, _Dealt] = {}
        for dealer, signed in sorted(dealings.items()):
            with blaming(trustee_name(dealer), "dealing", self.faults):
                dealing = read(committee.verified(dealer, committee.context("dealing"), signed), Dealing)
                self._dealt[dealer] = _Dealt(committee, dealer, dealing)

    def complaints_of(self, me: Identity) -> list[Complaint]:
        return [self.complaint(me, dealer) for dealer in self._dealt if self._shares_from(me, dealer) is None]

    def complaint(self, me: Identity, dealer: int) -> Complaint:
        ephemeral = self._dealt[dealer].ephemeral
        proof = logs.prove(me.mail_secret, [BASE, ephemeral], self._committee.context("complaint", me.number, dealer))
        return Complaint(dealer, group.times(me.mail_secret, ephemeral), proof)

    def settle(self, complaints: Mapping[int, bytes]) -> PublicKey:
        """Leaves out each dealer against whom a complaint is upheld."""
        committee, guilty = self._committee, set()
        for number, signed in sorted(complaints.items()):
            with blaming(trustee_name(number), "complaint", self.faults):
                body = committee.verified(number, committee.context("complaints"), signed)
                for complaint in read(body, list[Complaint]):
                    self._uphold(number, complaint)
                    guilty.add(complaint.dealer)
                    why = f"its share for {trustee_name(number)} is false"
                    self.faults.append(Fault(trustee_name(complaint.dealer), "dealing", why))
        self._dealt = {dealer: dealt for dealer, dealt in self._dealt.items() if dealer not in guilty}
        if len(self._dealt) < committee.quorum:
            summary = f"Only {len(self._dealt)} trustees dealt a good key, and it takes {committee.quorum}."
            raise MessageError(" ".join([summary, *map(str, self.faults)]))
        columns = zip(*(dealt.key.commitments for dealt in self._dealt.values()), strict=True)
        return PublicKey([list(map(group.total, zip(*column, strict=True))) for column in columns])

    def secrets_of(self, me: Identity) -> list[int]:
        """Once it is settled: this trustee's share of each column's key."""
        shares = [self._shares_from(me, dealer) for dealer in self._dealt]
        if None in shares:
            raise MessageError("a complaint was left out")
        return [sum(column) % ORDER for column in zip(*filter(None, shares), strict=True)]

    def _shares_from(self, me: Identity, dealer: int) -> list[int] | None:
        dealt = self._dealt[dealer]
        return dealt.shares_of(me.number, group.times(me.mail_secret, dealt.ephemeral))

    def _uphold(self, number: int, complaint: Complaint) -> None:
        if (dealt := self._dealt.get(complaint.dealer)) is None:
            raise MessageError("there is no such dealing")
        results = [self._committee.members[number - 1].mailbox, *group.read_points(complaint.shared, 1)]
        context = self._committee.context("complaint", number, complaint.dealer)
        if not logs.holds(complaint.proof, [BASE, dealt.ephemeral], results, context):
            raise MessageError("its proof is false")
        if dealt.shares_of(number, complaint.shared) is not None:
            raise MessageError("the share that it complains of is good")


def signed_dealing(committee: Committee, me: Identity, dealing: Dealing) -> bytes:
    return me.sign(committee.context("dealing"), msgpack.encode(dealing))


def signed_complaints(committee: Committee, me: Identity, complaints: Sequence[Complaint]) -> bytes:
    return me.sign(committee.context("complaints"), msgpack.encode(complaints))


def _powers(number: int, count: int) -> list[int]:
    return [number**power for power in range(count)]


def _pads(committee: Committee, dealer: int, number: int, shared: Point) -> list[int]:
    return group.hashed_scalars(COLUMNS, committee.context("pads", dealer, number), shared)


def _knowledge(committee: Committee, dealer: int, commitments: bytes, ephemeral: Point) -> tuple[bytes, list[int]]:
    """To know a random combination of secrets is to know each. The ephemeral one is among them, or a dealer could copy
    another's ephemeral key, and have a complaint unlock that one's share."""
    context = committee.context("knowledge", dealer, commitments, ephemeral)
    return context, group.hashed_scalars(1 + COLUMNS, context)
