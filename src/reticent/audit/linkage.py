"""Who stands out in a table by their quasi-identifiers, and whom a join with a list of names would find (Sweeney,
"k-Anonymity: A Model for Protecting Privacy", 2002). A blank is a value like any other."""

from collections.abc import Sequence

import numpy as np

from reticent.audit.cells import folded
from reticent.audit.figures import Figure, exactly
from reticent.audit.findings import CannotRunError, Check, Outcome
from reticent.audit.tables import listed
from reticent.data.ids import merge
from reticent.data.people import Column, Integers, classes_of

_SMALL = 5
_ADVICE = "Generalise before you hand the table over: `reticent anonymize TABLE --quasi ... -k 10`."

UNIQUE_ROWS = Check(
    "Uniqueness in the table",
    "rate",
    "The share of people whom nobody else matches on all the quasi-identifiers.",
    "A table in which everyone has a twin.",
    _ADVICE,
)
KNOWN_ROWS = Check(
    "Re-identification",
    "rate",
    "The share of people whose row is picked by someone who knows their quasi-identifiers, and that they are there.",
    "Picking a row at random.",
    _ADVICE,
)
LINKAGE = Check(
    "Linkage",
    "rate",
    "The share of people who get their right name from a join with a list of names on the quasi-identifiers, where a "
    "tie is settled by chance (Sweeney).",
    "Handing out the names at random.",
    _ADVICE,
)


def unique_rows(quasi: Sequence[Column]) -> Outcome:
    sizes = _sizes([column.codes for column in _required(quasi)])
    details: dict[str, Figure | float] = {
        "unique people": int((sizes == 1).sum()),
        "smallest class": int(sizes.min()),
        f"in classes under {_SMALL}": exactly((sizes < _SMALL).mean()),
    }
    for column in quasi if len(quasi) > 1 else ():
        others = [other.codes for other in quasi if other is not column]
        details[f"unique without {column.name}"] = exactly((_sizes(others) == 1).mean())
    method = f"Counted over all {len(sizes):,} people, by {listed(quasi)}."
    return Outcome(exactly((sizes == 1).mean()), exactly(0), details, method)


def linkage(quasi: Sequence[Column], register: Sequence[Column] | None) -> Outcome:
    """Without a register the worst is assumed: a list of exactly these people."""
    people = len(_required(quasi)[0].codes)
    pairs = zip(quasi, register, strict=True) if register else None
    keys = (
        [merge([folded(own), folded(other)]).codes for own, other in pairs]
        if pairs
        else [np.tile(column.codes, 2) for column in quasi]
    )
    classes = classes_of(keys)
    rows, names = (
        np.bincount(part, minlength=classes.max() + 1)[classes[:people]] for part in np.split(classes, [people])
    )
    chances = np.where(names > 0, 1 / np.maximum(rows, names), 0)
    details = {"one row and one name": exactly((chances == 1).mean()), "no name": exactly((names == 0).mean())}
    listed_names = len(classes) - people
    against = f"the register's {listed_names:,} rows" if register else "a list of exactly these people, the worst case"
    method = f"All {people:,} people were joined by {listed(quasi)} with {against}."
    outcome = Outcome(exactly(chances.mean()), exactly(1 / max(people, listed_names)), details, method)
    if outcome.risk == "low" and not names.all():
        raise CannotRunError("Too few rows of the register match a row of the table. Spell their values alike.")
    return outcome


def _required(quasi: Sequence[Column]) -> Sequence[Column]:
    if not quasi:
        raise CannotRunError("It needs quasi-identifiers. Name them with --quasi, or give a table of them as --people.")
    if len(quasi[0].codes) < 2:
        raise CannotRunError("The table has only one person.")
    return quasi


def _sizes(keys: Sequence[Integers]) -> Integers:
    """Of each row's class."""
    classes = classes_of(keys)
    return np.bincount(classes)[classes]
