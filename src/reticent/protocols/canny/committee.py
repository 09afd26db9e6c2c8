"""The trustees, what they promise, and how their word is checked. Every party knows all of this beforehand."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from msgspec import Struct, msgpack

from reticent.errors import MessageError, OptionError
from reticent.privacy.accounting import Guarantee
from reticent.protocols.canny import group
from reticent.protocols.canny.group import Point
from reticent.protocols.faults import read

SITE = "site"
MAX_TRUSTEES = 16


class Signed(Struct, frozen=True, array_like=True):
    body: bytes
    signature: bytes


class Member(Struct, frozen=True):
    verifier: bytes
    mailbox: Point
    """The key to which shares for this trustee are encrypted."""


@dataclass(frozen=True, repr=False)
class Identity:
    """A trustee's own secrets. Trustees are numbered from 1."""

    number: int
    signer: bytes
    mail_secret: int

    @classmethod
    def new(cls, number: int) -> Self:
        return cls(number, Ed25519PrivateKey.generate().private_bytes_raw(), group.random_scalar())

    @property
    def member(self) -> Member:
        verifier = Ed25519PrivateKey.from_private_bytes(self.signer).public_key().public_bytes_raw()
        return Member(verifier, group.times_base(self.mail_secret))

    def sign(self, context: object, body: bytes) -> bytes:
        signature = Ed25519PrivateKey.from_private_bytes(self.signer).sign(msgpack.encode([context, body]))
        return msgpack.encode(Signed(body, signature))


class Committee(Struct, frozen=True):
    members: tuple[Member, ...]
    quorum: int
    """So many can decrypt, and fewer learn nothing. So many must also sign each round, and each total."""
    guarantee: Guarantee | None
    selects_items: bool = False
    """Whether half of δ went on choosing the items."""

    def __post_init__(self) -> None:
        check_sizes(len(self.members), self.quorum)

    @property
    def numbers(self) -> range:
        return range(1, len(self.members) + 1)

    @property
    def dishonest(self) -> int:
        """With no more than these, any two quorums share an honest trustee. So the site cannot have two totals opened
        for one round, whose difference would be one reader, even if it tells each trustee something else."""
        return 2 * self.quorum - len(self.members) - 1

    def context(self, *parts: object) -> bytes:
        """What ties a signature or a proof to this committee, and to one use."""
        return group.pack_scalars(group.hashed_scalars(1, self, *parts))

    def verified(self, number: int, context: object, packed: bytes) -> bytes:
        """What that trustee signed."""
        signed = read(packed, Signed)
        if number not in self.numbers:
            raise MessageError("there is no such trustee")
        verifier = Ed25519PublicKey.from_public_bytes(self.members[number - 1].verifier)
        try:
            verifier.verify(signed.signature, msgpack.encode([context, signed.body]))
        except InvalidSignature:
            raise MessageError("its signature is false") from None
        return signed.body

    def agreed(self, context: object, votes: Mapping[int, bytes]) -> bytes:
        """The one thing that a quorum signed."""
        bodies = {self.verified(number, context, vote) for number, vote in votes.items()}
        if len(votes) < self.quorum or len(bodies) > 1:
            raise MessageError(f"it was not agreed by {self.quorum} trustees")
        return bodies.pop()


def least_quorum(trustees: int) -> int:
    """To withstand one dishonest trustee."""
    return (trustees + 3) // 2


def check_sizes(trustees: int, quorum: int) -> None:
    if not 2 <= trustees <= MAX_TRUSTEES:
        raise OptionError(f"--trustees must be from 2 to {MAX_TRUSTEES}.")
    if not least_quorum(trustees) <= quorum <= trustees:
        raise OptionError(
            f"With {trustees} trustees, --quorum must be from {least_quorum(trustees)} to {trustees}. "
            "With a smaller one, a single dishonest trustee could have two different totals opened."
        )


def trustee_name(number: int) -> str:
    return f"trustee {number}"
