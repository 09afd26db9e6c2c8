"""What the operator is told about a read. Rows are named by their place, never by their content."""

from collections import Counter, defaultdict
from itertools import groupby

import polars as pl

from reticent.errors import DataError

PLACES_SHOWN = 5
LEFT_OUT = ("Dropped ", "Skipped ")
"""How a note begins that tells of rows which were not read."""
PRIVACY_UNIT = "The privacy unit is "
PROTECTED_ALONE = "is protected only for each alone"


class Notes:
    def __init__(self) -> None:
        self._remarks: dict[str, None] = {}
        self._counts: Counter[str] = Counter()
        self._places: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        self._malformed = 0
        self.advice = "Check --separator, --header and the choice of columns."
        """What to try if too many rows cannot be used."""

    def add(self, later: Notes) -> None:
        self._remarks |= later._remarks
        self._counts += later._counts
        for outcome, places in later._places.items():
            self._places[outcome] = (self._places[outcome] + places)[:PLACES_SHOWN]
        self._malformed += later._malformed
        self.advice = later.advice

    def say(self, remark: str) -> None:
        """Many files of one kind give the same remark, which is kept once."""
        self._remarks[remark] = None

    def rows(self, outcome: str, name: str, unit: str, lines: pl.Series) -> None:
        """Count rows under an outcome such as "Dropped {rows} with no user", and keep the first few places."""
        if lines.is_empty():
            return
        self._counts[outcome] += len(lines)
        places = self._places[outcome]
        places += [(name, f"{unit} {line}") for line in lines.head(PLACES_SHOWN - len(places))]

    def malformed(self, fault: str, name: str, unit: str, lines: pl.Series) -> None:
        self._malformed += len(lines)
        self.rows(f"Skipped {{rows}} {fault}", name, unit, lines)

    def require_enough(self, kept: int, advice: str | None = None) -> None:
        """A few bad rows are skipped. Many mean that the file was misunderstood, and no result should rest on it."""
        advice = advice or self.advice
        if kept == 0 and not self._counts:
            raise DataError("The input has no rows of data: it is empty, or has only a header.")
        if kept == 0:
            raise DataError(" ".join(["The input has no usable rows.", *self._outcomes(), advice]))
        if self._malformed > min(kept, max(10, (kept + self._malformed) // 10)):
            raise DataError(" ".join(["Too many rows are malformed.", *self._outcomes(), advice]))

    def require_all(self, advice: str) -> None:
        """For a result that even one skipped row would put in doubt."""
        if self._malformed:
            raise DataError(" ".join([*self._outcomes(), advice]))

    def all(self) -> tuple[str, ...]:
        return (*self._remarks, *self._outcomes())

    def _outcomes(self) -> list[str]:
        outcomes = []
        for outcome, count in self._counts.items():
            places = self._places[outcome]
            more = f" and {count - len(places):,} more" if count > len(places) else ""
            rows = "1 row" if count == 1 else f"{count:,} rows"
            files = groupby(places, key=lambda place: place[0])
            where = "; ".join(f"{name}, {', '.join(line for _, line in lines)}" for name, lines in files)
            outcomes.append(f"{outcome.format(rows=rows)} ({where}{more}).")
        return outcomes


def without_promises(notes: tuple[str, ...]) -> tuple[str, ...]:
    """For work that adds no noise, and so has no privacy unit."""
    plain = (note.replace(PRIVACY_UNIT + "the", "Read the").replace(PRIVACY_UNIT, "A user is ") for note in notes)
    return tuple(note.replace(PROTECTED_ALONE, "counts as several") for note in plain)
