"""Decide which columns of a catalogue hold what."""

import polars as pl

from reticent.data import names
from reticent.data.columns import (
    AmbiguousColumnError,
    describe,
    is_switched_off,
    named_column,
    outline,
    usual_column,
)
from reticent.data.notes import Notes
from reticent.data.options import CATALOG_ROLES, CatalogOptions
from reticent.data.table import Table
from reticent.errors import DataError

Columns = dict[str, list[int]]
"""For each role, the item first, its column. Categories and tags may have several."""

_MIND = {"item": [0], "title": [3], "category": [1, 2], "text": [4], "address": [5], "tags": [6, 7]}


def choose_columns(table: Table, options: CatalogOptions, notes: Notes) -> Columns:
    choices = {role: getattr(options, role) for role in CATALOG_ROLES}
    given = {role: choice for role, choice in choices.items() if choice is not None and not is_switched_off(choice)}
    roles = {role: [named_column(table, choice, f"--catalog-{role}")] for role, choice in given.items()}
    guesses = _by_position(table) if table.header is None or table.width == 1 else {}
    for role in (role for role, choice in choices.items() if choice is None):
        taken = {at for positions in roles.values() for at in positions}
        found = guesses.get(role, []) if guesses else _by_name(table, role, taken, notes)
        if free := [at for at in found if at not in taken]:
            roles[role] = free
    if "item" not in roles:
        raise DataError(f"Found no item column in {table.name}. {outline(table)} Name it with --catalog-item.")
    roles = {role: roles[role] for role in CATALOG_ROLES if role in roles}

    def shown(role: str, at: int) -> str:
        was_found_by_name = table.header and not guesses and role not in given and role != "item"
        return describe(table, at, column_name(table, at) if was_found_by_name else choices[role])

    chosen = ", ".join(f"{role}: {' and '.join(shown(role, at) for at in roles[role])}" for role in roles)
    notes.say(f"Catalogue{' with no header' if table.header is None else ''}: {chosen}.")
    return roles


def column_name(table: Table, position: int) -> str:
    return table.header[position] if table.header else ""


def has_users(table: Table) -> bool:
    return bool(_all_named(table, names.LOG["user"][0]))


def _by_name(table: Table, role: str, taken: set[int], notes: Notes) -> list[int]:
    if role == "tags":
        return _all_named(table, names.DETAILS[role][0])
    if role == "published" and has_users(table):  # the time may be a reader's
        return []
    try:
        position = usual_column(table, {**names.CATALOG, **names.DETAILS}[role], taken, f"--catalog-{role}")
    except AmbiguousColumnError as error:
        if role in names.CATALOG:
            raise
        notes.say(f"Left unread: {error}")
        return []
    found = [] if position is None else [position]
    return found + _all_named(table, names.SUBCATEGORY) if role == "category" else found


def _all_named(table: Table, pattern: str) -> list[int]:
    return [at for at, name in enumerate(table.header or ()) if names.matches(pattern, name)]


def _by_position(table: Table) -> Columns:
    """Id, title, categories as in MovieLens; or MIND's news.tsv."""
    if table.width == 8 and table.sample["0"].cast(pl.String).str.contains(r"^N\d+$").all():
        return _MIND
    return {role: [at] for at, role in enumerate(list(names.CATALOG)[: table.width if table.width <= 3 else 2])}
