"""What a run of a protocol came to."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from reticent.protocols.transport import Run, Transcript

NOT_PRIVATE = "This report is not private: its figures come from the exact ratings. Do not publish it."


@dataclass(frozen=True)
class Role:
    """The costs are means over the role's parties."""

    role: str
    parties: int
    bytes_sent: int
    bytes_received: int
    processor_seconds: float
    learned: str


@dataclass(frozen=True, repr=False)
class Report:
    """Its figures are exact, so it is not private."""

    protocol: str
    data: Mapping[str, int]
    """How many readers, items and ratings took part."""
    run: Run
    learned: Mapping[str, str]
    """A sentence for each role."""
    accuracy: Mapping[str, float]
    privacy: Mapping[str, float] = field(default_factory=dict)
    timings: Mapping[str, float] = field(default_factory=dict)
    """In seconds, for parts of the run."""
    notes: Sequence[str] = ()

    @property
    def roles(self) -> list[Role]:
        by_role: dict[str, list[Transcript]] = {}
        for transcript in self.run.transcripts.values():
            by_role.setdefault(transcript.role, []).append(transcript)
        return [
            Role(
                role,
                len(theirs),
                round(fmean(one.sent for one in theirs)),
                round(fmean(one.received for one in theirs)),
                fmean(one.seconds for one in theirs),
                self.learned[role],
            )
            for role, theirs in by_role.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "protocol": self.protocol,
            "data": dict(self.data),
            "accuracy": dict(self.accuracy),
            "privacy": dict(self.privacy),
            "seconds": self.run.seconds,
            "timings": dict(self.timings),
            "parties": [asdict(role) for role in self.roles],
            "notes": list(self.notes),
        }
