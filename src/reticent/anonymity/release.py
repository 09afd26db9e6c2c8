"""What `anonymize` gives back."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from reticent.anonymity.assessment import Assessment
from reticent.data.output import write_csv
from reticent.errors import OutputError
from reticent.files import FilePath, check_output, replacing


@dataclass(frozen=True, repr=False, kw_only=True)
class Release:
    table: pl.DataFrame
    method: str
    assessment: Assessment | None
    """Of the table as it is released. Item sets have no classes, and so none."""
    penalties: Mapping[str, float] = field(default_factory=dict)
    """The normalised certainty penalty of each quasi-identifier, where the method generalises."""
    figures: Mapping[str, int] = field(default_factory=dict)
    companions: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Tables that are released beside it."""
    history: tuple[Path, pl.DataFrame] | None = None
    """Private, and needed for the next m-invariant release."""
    inputs: tuple[object, ...] = ()

    def __repr__(self) -> str:
        return f"Release({len(self.table):,} rows, by {self.method})"

    @property
    def penalty(self) -> float | None:
        return sum(self.penalties.values()) / len(self.penalties) if self.penalties else None

    def to_dict(self) -> dict[str, Any]:
        own = {"method": self.method, "penalty": self.penalty, "penalties": dict(self.penalties), **self.figures}
        return own | (self.assessment.to_dict() if self.assessment else {})

    def save(self, path: FilePath) -> list[Path]:
        """Write CSV, with a companion such as OUT.sensitive.csv beside it. Returns the files that may be shared."""
        target = Path(path)
        tables = {target: self.table}
        tables |= {target.parent / f"{target.stem}.{name}.csv": table for name, table in self.companions.items()}
        for file in tables:
            check_output(file, self.inputs)
            if self.history and file.resolve() == self.history[0].resolve():
                raise OutputError(f"{file} is the private history. Choose another output.")
        with ExitStack() as drafts:
            for file, table in tables.items():
                write_csv([table], drafts.enter_context(replacing(file)))
            if self.history:  # it lands first, so that no release is ever forgotten
                with replacing(self.history[0], private=True) as out:
                    out.write(self.history[1].write_csv().encode())
        return list(tables)
