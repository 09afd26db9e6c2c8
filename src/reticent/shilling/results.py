"""What `detect` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import polars as pl

from reticent.data.output import write_csv
from reticent.files import FilePath, replacing
from reticent.shilling.validation import Accuracy


@dataclass(frozen=True)
class Target:
    item: str
    direction: Literal["push", "nuke"]
    raters: int
    """In the group."""
    other_raters: int
    rating: float | None
    """The group's mean."""
    others_rating: float | None


@dataclass(frozen=True)
class Trait:
    """The median in a group, and among the accounts that were not flagged."""

    name: str
    group: float
    others: float | None


@dataclass(frozen=True)
class Group:
    kind: str
    reason: str
    log10_p: float | None
    """A bound on the chance of such a find among genuine accounts, if they follow the search's model."""
    targets: tuple[Target, ...]
    traits: tuple[Trait, ...]
    users: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class Detection:
    method: str
    groups: tuple[Group, ...]
    """The largest first."""
    accuracy: Accuracy | None
    """On the labelled accounts, none of which was scored with its own label."""
    validation: str | None
    """How that was measured."""
    scores: pl.DataFrame = field(repr=False, compare=False)
    """`user`, `score` and `flagged`, the most suspect first."""

    @property
    def summary(self) -> list[str]:
        flagged, count = int(self.scores["flagged"].sum()), len(self.groups)
        where = f", in {count} group{'s' * (count > 1)}" if count else ""
        lines = [f"Flagged {flagged:,} of {len(self.scores):,} accounts ({flagged / len(self.scores):.2%}){where}."]
        if self.accuracy is not None:
            precision, recall, f1 = self.accuracy
            lines.append(f"Precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}, {self.validation}.")
        return lines

    def to_dict(self) -> dict[str, Any]:
        counts = {"users": len(self.scores), "flagged": int(self.scores["flagged"].sum())}
        accuracy = self.accuracy._asdict() | {"validation": self.validation} if self.accuracy else {}
        return {"method": self.method, **counts, **accuracy, "groups": [asdict(group) for group in self.groups]}

    def save(self, path: FilePath) -> None:
        with replacing(path) as out:
            write_csv([self.scores.cast({"flagged": pl.Int8})], out)

    def save_report(self, path: FilePath) -> None:
        from reticent.shilling.report import render  # which imports this module

        with replacing(path) as out:
            out.write(render(self).encode())
