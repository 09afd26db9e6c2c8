"""All the parties of Canny's scheme, set to work on one encrypted sum after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.privacy.curator import WHOLE_BUDGET, Curator, Noisy
from reticent.protocols import transport
from reticent.protocols.canny import site
from reticent.protocols.canny.committee import SITE, Committee, Identity, trustee_name
from reticent.protocols.canny.noise import Noise
from reticent.protocols.canny.queries import Query
from reticent.protocols.canny.reader import Reader
from reticent.protocols.canny.rounds import Request
from reticent.protocols.canny.trustee import Trustee
from reticent.protocols.faults import Fault
from reticent.protocols.transport import Party, Run


@dataclass(frozen=True, repr=False)
class Sum:
    request: Request
    noise: Noise
    total: NDArray[np.int64]
    """As it was decrypted."""


@dataclass(repr=False)
class Community:
    curator: Curator
    readers: Sequence[Reader]
    committee: Committee
    trustees: dict[int, Trustee]
    """Those who are present, by number."""
    processes: bool = False
    keep: bool = False
    run: Run = field(default_factory=lambda: Run({}, {}, 0))
    """All so far, as one."""
    sums: list[Sum] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        curator: Curator,
        readers: Sequence[Reader],
        trustees: int,
        quorum: int,
        *,
        processes: bool = False,
        keep: bool = False,
    ) -> Community:
        identities = [Identity.new(number) for number in range(1, trustees + 1)]
        members = tuple(identity.member for identity in identities)
        committee = Committee(members, quorum, curator.guarantee, curator.selects_items)
        spent = WHOLE_BUDGET - curator.remaining
        present = {identity.number: Trustee(committee, identity, spent) for identity in identities}
        return cls(curator, readers, committee, present, processes, keep)

    def make_key(self) -> None:
        run = self._play(Party(SITE, site.make_key, self.committee), lambda trustee: trustee.make_key, [])
        self.key, faults = run.results[SITE]
        self.faults += faults

    def total(self, query: Query, share: int) -> Noisy:
        request = Request(b"".join(self.key.points), query, WHOLE_BUDGET - self.curator.remaining, share)
        self.curator.spend(share)
        readers = [
            Party(f"reader {number}", reader.contribute, self.committee, crowd=True)
            for number, reader in enumerate(self.readers, 1)
        ]
        host = Party(SITE, site.take_round, self.committee, self.key, request, [reader.name for reader in readers])
        opened: site.Opened = self._play(host, lambda trustee: trustee.take_round, readers).results[SITE]
        noise = Noise.of(self.committee, share, query.bounds)
        self.sums.append(Sum(request, noise, opened.total))
        self.faults += opened.faults
        return noise.noisy(opened.total, opened.draws)

    def _play(self, host: Party, part: Callable[[Trustee], Callable[..., Any]], readers: list[Party]) -> Run:
        trustees = {number: Party(trustee_name(number), part(trustee)) for number, trustee in self.trustees.items()}
        run = transport.run([host, *trustees.values(), *readers], processes=self.processes, keep=self.keep)
        self.trustees = {number: run.results[party.name] for number, party in trustees.items()}
        for name, part_of in run.transcripts.items():
            if (whole := self.run.transcripts.setdefault(name, part_of)) is not part_of:
                whole.messages += part_of.messages
                whole.sent += part_of.sent
                whole.received += part_of.received
                whole.seconds += part_of.seconds
        self.run = replace(self.run, seconds=self.run.seconds + run.seconds)
        return run
