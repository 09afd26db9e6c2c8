"""Decide which column of a log is the user, the item, the rating, the time and the event."""

from collections import Counter

import polars as pl

from reticent.data import names
from reticent.data.columns import AmbiguousColumnError, describe, is_switched_off, named_column, outline, usual_column
from reticent.data.events import holds_events
from reticent.data.notes import PRIVACY_UNIT, PROTECTED_ALONE, Notes
from reticent.data.options import ReadOptions
from reticent.data.table import Table
from reticent.data.times import refuse_spreadsheet_days
from reticent.errors import DataError

Roles = dict[str, int]

_IP_ADDRESS = r"^(\d{1,3}(\.\d{1,3}){3}|[0-9a-fA-F]{0,4}(:[0-9a-fA-F]{0,4}){3,7})$"
_NUMBER = r"^[+-]?\d{0,7}([.,]\d*)?([eE][+-]?0*\d)?$"
_TIME = r"^(\d{8,}(\.\d*)?$|\[?\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2}|[A-Za-z]{3,9} \d{1,2},? \d{4})"


def choose_roles(
    table: Table, options: ReadOptions, notes: Notes, *, need_time: bool, want_time: bool = False
) -> Roles:
    choices = {role: getattr(options, role) for role in names.LOG}
    given = {role: choice for role, choice in choices.items() if choice is not None and not is_switched_off(choice)}
    roles = {role: named_column(table, choice, f"--{role}") for role, choice in given.items()}
    if len(set(roles.values())) < len(roles):
        raise DataError(f"One column of {table.name} cannot play two parts: check --{', --'.join(roles)}.")

    open_roles = [role for role, choice in choices.items() if choice is None]
    if table.header is None:
        _by_position(table, roles, open_roles)
    else:
        _by_name(table, roles, open_roles, notes, need_time)
    for role in ("user", "item", "time") if need_time else ("user", "item"):
        if role not in roles:
            raise DataError(_not_found(table, role))
    if options.event_weights and "event" not in roles:
        raise DataError(
            f"--event-weight needs a column of event types, and {table.name} has none. Name it with --event."
        )
    if not (need_time or want_time or "rating" in roles or "event" in roles):
        roles.pop("time", None)
    if want_time and "time" in roles and options.time_format is None:
        refuse_spreadsheet_days(_sample(table, roles["time"]).cast(pl.Float64, strict=False), table.name)

    user, *others = (f"{role}: {describe(table, roles[role], choices[role])}" for role in names.LOG if role in roles)
    lead = "No header, so columns go by position. " if table.header is None else ""
    unread = f" Columns not read: {table.width - len(roles)}." if table.width > len(roles) else ""
    notes.say(f"{lead}{PRIVACY_UNIT}the {user}. Also read: {', '.join(others)}.{unread}")
    if table.header and not any(map(names.is_known, table.header)):
        notes.say("The first row was taken for a header. If it is data, say --no-header.")
    if table.header and names.matches(names.NOT_A_PERSON, table.header[roles["user"]]):
        notes.say(f"That column is not a person: someone with several of its values {PROTECTED_ALONE}.")
    return roles


def _by_name(table: Table, roles: Roles, open_roles: list[str], notes: Notes, need_time: bool) -> None:
    for role in open_roles:
        try:
            position = usual_column(table, names.LOG[role], set(roles.values()), f"--{role}")
        except AmbiguousColumnError as error:
            if role != "time" or need_time:
                raise
            notes.say(f"Times were not read. {error}")
            continue
        if position is not None:
            roles[role] = position
    if "event" in open_roles and "event" not in roles:
        # A column called "type" may as well hold the kind of item, so its values must speak for it.
        for position, name in enumerate(table.header or []):
            if position in roles.values() or not names.matches("type|kind|verb", name):
                continue
            if (cells := _sample(table, position)).is_empty() and len(table.sample):
                raise DataError(
                    f"Column {position + 1} of {table.name} begins blank, and may hold event types such as dislikes. "
                    f"Say --event {position + 1}, or --event none."
                )
            if holds_events(cells):
                roles["event"] = position
    if "user" in open_roles and "user" in roles and names.matches(names.COOKIE, (table.header or [])[roles["user"]]):
        # Beside a name or an email, a visitor or client is probably one browser of that person.
        usual_column(table, [f"{names.COOKIE}|{names.LOG['user'][1]}"], set(), "--user")


def _by_position(table: Table, roles: Roles, open_roles: list[str]) -> None:
    """User, item, then a rating, a time or an event. Any other shape may hide a session or an order in first place."""
    free = [position for position in range(table.width) if position not in roles.values()]
    is_guess = "user" in open_roles
    for role in ("user", "item"):
        if role in open_roles and free:
            roles[role] = free.pop(0)
    unclear = f"{table.name} has no header, and "
    advice = "Give --user and --item as positions, or --layout wide or mind, or --header if there is one."
    if is_guess and "user" in roles:
        users = _sample(table, roles["user"])
        if _mostly(users, _IP_ADDRESS) or _mostly(users, r"^\d{4}-\d\d-\d\d"):
            raise DataError(f"{unclear}its first column holds network addresses or dates, not people. {advice}")

    kinds = {position: _kind(_sample(table, position)) for position in free}
    counts = Counter(kinds.values())
    for position, kind in kinds.items():
        if kind in open_roles and counts[kind] == 1:
            roles[kind] = position
        elif is_guess and kind != "blank" and (kind is None or counts[kind] > 1):
            raise DataError(f"{unclear}it is not clear what column {position + 1} of {table.width} is. {advice}")


def _kind(cells: pl.Series) -> str | None:
    if cells.is_empty():
        return "blank"
    if _mostly(cells, _TIME):
        return "time"
    if _mostly(cells, _NUMBER):
        return "rating"
    return "event" if holds_events(cells) else None


def _sample(table: Table, position: int) -> pl.Series:
    cells = table.sample[str(position)]
    text = pl.Series([str(cell).strip() for cell in cells.drop_nulls()], dtype=pl.String)
    return text.filter(text != "")


def _mostly(cells: pl.Series, pattern: str) -> bool:
    return len(cells) > 0 and 2 * cells.str.contains(pattern).sum() >= len(cells)


def _not_found(table: Table, role: str) -> str:
    message = f"Found no {role} column in {table.name}. {outline(table)} Give its name or position with --{role}"
    if table.width == 1:
        return f"{message}, or the separator with --separator."
    if role == "user" and any(names.matches(names.NOT_A_PERSON, name) for name in table.header or []):
        return f"{message}. An order, session or address is never chosen unasked, since one person may have many."
    return f"{message}, or say --no-header if the first row is data." if table.header else f"{message}."
