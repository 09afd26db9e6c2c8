"""A reader's part: one encrypted answer to each request that a quorum of trustees has signed."""

from dataclasses import dataclass

from msgspec import msgpack

from reticent.privacy.obfuscation import Dice
from reticent.protocols.canny import bounds
from reticent.protocols.canny.committee import SITE, Committee
from reticent.protocols.canny.rounds import Request, Round
from reticent.protocols.faults import blaming, read
from reticent.protocols.parties import Link


@dataclass(frozen=True, repr=False)
class Reader:
    liked: frozenset[str]
    secret: bytes
    """Decides which likes are sent, where a query has no room for all."""

    def answer(self, request: Request) -> list[int]:
        return request.query.answer(self.liked, Dice(self.secret + bytes([request.spent])).roll)

    async def contribute(self, link: Link, committee: Committee) -> None:
        call = await link.receive("call", SITE)
        with blaming(SITE, "call"):  # without the signatures, the key could be the site's own
            request = committee.agreed(committee.context("request"), read(call.body, dict[int, bytes]))
            current = Round(committee, request)
        link.send(SITE, "contribution", self.sealed(current, link.name))

    def sealed(self, current: Round, name: str) -> bytes:
        values = self.answer(current.request)
        return msgpack.encode(bounds.seal(values, current.bounds, current.key, current.context("sealed", name)))
