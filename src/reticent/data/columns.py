"""Find the column that plays a role, by the user's word or by its usual names."""

from reticent.data import names
from reticent.data.table import Table
from reticent.errors import DataError


class AmbiguousColumnError(DataError):
    pass


def is_switched_off(choice: str | None) -> bool:
    return choice is not None and choice.casefold() == "none"


def named_column(table: Table, choice: str, option: str) -> int:
    """A name as written wins over a name in another spelling, and that over a position."""
    header, choice = table.header or [], choice.strip()
    for spelling in (str.strip, str.casefold, names.plain):
        found = [at for at, name in enumerate(header) if spelling(name) == spelling(choice) != ""]
        if len(found) > 1:
            raise DataError(f"{table.name} has {len(found)} columns called {choice}. Give {option} a position.")
        if found:
            return found[0]
    if choice.isdecimal() and 1 <= int(choice) <= table.width:
        return int(choice) - 1
    raise DataError(f"{option} {choice} names no column of {table.name}. {outline(table)}")


def usual_column(table: Table, patterns: names.Patterns, taken: set[int], option: str) -> int | None:
    for pattern in patterns:
        found = [at for at, name in enumerate(table.header or []) if at not in taken and names.matches(pattern, name)]
        if len(found) > 1:
            choices = " or ".join(describe(table, at) for at in found)
            raise AmbiguousColumnError(f"In {table.name}, {option} could be {choices}. Say which with {option}.")
        if found:
            return found[0]
    return None


def is_address(table: Table, position: int) -> bool:
    if table.header is not None:
        return names.matches(names.ADDRESS, table.header[position])
    cells = table.sample[str(position)]
    return 2 * sum(str(cell).startswith(names.ADDRESS_STARTS) for cell in cells) > len(cells)


def describe(table: Table, position: int, choice: str | None = None) -> str:
    """A name is shown only if it is a usual one or the user's own: a supposed header may really be a reader's row."""
    name = table.header[position] if table.header else ""
    is_safe = names.is_known(name) or (choice is not None and names.plain(name) == names.plain(choice) != "")
    return f"{name} (column {position + 1})" if is_safe else f"column {position + 1}"


def outline(table: Table) -> str:
    count = "1 column" if table.width == 1 else f"{table.width} columns"
    if table.header is None:
        return f"It has {count} and no header."
    known = [describe(table, at) for at, name in enumerate(table.header) if names.is_known(name)]
    return f"It has {count}" + (f", among them {', '.join(known[:12])}." if known else ", none with a usual name.")
