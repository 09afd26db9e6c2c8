"""One table as rows of a catalogue: a frame with a column for each role that it fills."""

from itertools import chain

import msgspec
import polars as pl

from reticent.data import catalog_cells as cells
from reticent.data import names
from reticent.data.addresses import linkable
from reticent.data.catalog_columns import choose_columns, column_name
from reticent.data.columns import is_address, is_switched_off
from reticent.data.duplicates import ORIGIN, Origin
from reticent.data.ids import encode, is_garbled
from reticent.data.markup import MAX_TEXT_CHARACTERS, one_line, plain_text
from reticent.data.notes import Notes
from reticent.data.options import CATALOG_ROLES, CatalogOptions
from reticent.data.people_rows import TOTAL
from reticent.data.prices import parse_prices
from reticent.data.table import LINE, Table
from reticent.errors import DataError

_SEPARATORS = {"category": "|", "tags": "|;,"}
_EMAIL = r"\S@\S+\.\w"
_LANGUAGE = r"^\p{L}[\w -]{1,34}$"


def read_rows(table: Table, options: CatalogOptions, notes: Notes) -> pl.DataFrame:
    if table.is_feed:
        unwanted = [role for role in CATALOG_ROLES if role != "item" and is_switched_off(getattr(options, role))]
        return pl.concat(table.read(())).drop(unwanted).with_columns(pl.lit(Origin.FEED.value).alias(ORIGIN))
    roles = choose_columns(table, options, notes)
    is_merchandise = names.matches(names.MERCHANDISE, column_name(table, roles["item"][0]))
    frame = pl.concat(table.read(list(chain(*roles.values()))))
    basic: list[str] = [role for role in ("item", "title") if role in roles]
    for role in basic:
        (at,) = roles.pop(role)
        text = encode(frame[str(at)], table.name, is_address=role == "item" and is_address(table, at))
        frame = frame.with_columns(text.values.gather(text.codes).alias(role))
    frame = frame.filter(pl.any_horizontal(pl.col(basic).is_not_null()))
    if _ends_with_totals(frame):
        notes.say(f"Passed over the totals that end {table.name}.")
        frame = frame[:-1]
    unusable = is_garbled(frame["item"]).fill_null(True) | (frame["item"] == "-")  # a dash stands for an empty cell
    notes.malformed("of the catalogue with no usable id", table.name, table.unit, frame[LINE].filter(unusable))
    frame = frame.filter(~unusable)

    rows = frame.select(basic)
    reader = _Reader(table, frame, roles, options, notes)
    for role in roles if len(rows) else ():
        try:
            rows = rows.with_columns(reader.column(role).alias(role))
        except DataError as error:
            fault = f"Column {roles[role][0] + 1} of {table.name} cannot be read as --catalog-{role}. {error}"
            if getattr(options, role) is not None or role in names.CATALOG:
                raise DataError(fault) from None
            notes.say(f"Left unread: {fault}")
    return rows.with_columns(pl.lit((Origin.FIXED if is_merchandise else Origin.TABLE).value).alias(ORIGIN))


def _ends_with_totals(frame: pl.DataFrame) -> bool:
    """An item may be called "total" too, but it then has a title as the others do."""
    if "title" not in frame or len(frame) < 2:
        return False
    return frame["title"][-1] is None and frame["title"][-2] is not None and bool(TOTAL.fullmatch(frame["item"][-1]))


class _Reader:
    def __init__(
        self, table: Table, frame: pl.DataFrame, roles: dict[str, list[int]], options: CatalogOptions, notes: Notes
    ) -> None:
        self._table, self._frame, self._roles, self._options, self._notes = table, frame, roles, options, notes

    def column(self, role: str) -> pl.Series:
        columns = [self._frame[str(at)] for at in self._roles[role]]
        if role in _SEPARATORS:
            parts = zip(*(cells.labels(column, _SEPARATORS[role], self._table.name) for column in columns), strict=True)
            return label_lists([list(dict.fromkeys(chain(*part))) for part in parts])
        text = (cells.as_time_text if role in ("published", "expires") else cells.as_text)(columns[0])
        is_named = getattr(self._options, role) is not None
        values = self._values(role, columns[0], text, is_named)
        unread = self._frame[LINE].filter(values.is_null() & text.is_not_null())
        if len(unread) > values.count() and (is_named or not values.count()):
            raise DataError(f"Most of its cells are something else, the first on {self._table.unit} {unread[0]}.")
        self._notes.rows(f"Kept {{rows}} with no readable --catalog-{role}", self._table.name, self._table.unit, unread)
        return values

    def _values(self, role: str, column: pl.Series, text: pl.Series, is_named: bool) -> pl.Series:
        match role:
            case "text":
                return plain_text(text).str.head(MAX_TEXT_CHARACTERS)
            case "address" | "picture":
                return linkable(text)
            case "language":
                return text.str.extract(_LANGUAGE, 0).str.replace("_", "-")
            case "published" | "expires":
                time_format = None if column.dtype.is_temporal() else self._options.time_format
                return cells.times(text, time_format, self._table.name, self._written_dates())
            case "price":
                return parse_prices(text, "." if column.dtype.is_numeric() else self._options.decimal)
            case "stock":
                counts = cells.stock(text, column_name(self._table, self._roles[role][0]))
                return counts if is_named else counts.clip(0, 1)  # how many are left may be a trade secret
        if not is_named and text.str.contains(_EMAIL).any():
            raise DataError("It holds email addresses, which would be published.")
        return one_line(text)

    def _written_dates(self) -> pl.Series:
        columns = (self._frame[str(at)] for role in ("published", "expires") for at in self._roles.get(role, ()))
        return pl.concat([pl.Series(dtype=pl.String), *(column for column in columns if column.dtype == pl.String)])


def label_lists(lists: list[list[str]]) -> pl.Series:
    """Polars would make a series of each list, which takes many times as long."""
    return pl.Series([msgspec.json.encode(each).decode() for each in lists], dtype=pl.String).str.json_decode(
        pl.List(pl.String)
    )
