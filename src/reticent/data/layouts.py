"""Layouts that hold many interactions in one row, turned into tables with one in each."""

from collections.abc import Sequence

import polars as pl

from reticent.data import names
from reticent.data.columns import describe, named_column, usual_column
from reticent.data.ids import encode
from reticent.data.notes import PRIVACY_UNIT, Notes
from reticent.data.options import ReadOptions
from reticent.data.table import LINE, Table
from reticent.data.times import parse_times
from reticent.errors import DataError

_MIND_TIME = "%m/%d/%Y %I:%M:%S %p"


def from_wide(table: Table, options: ReadOptions, number: int, notes: Notes) -> Table:
    """A row for each user and a column for each item. `number` tells the unnamed users of several files apart."""
    if options.user is not None:
        user: int | None = named_column(table, options.user, "--user")
    else:
        user = usual_column(table, names.LOG["user"], set(), "--user")
    if user is None and table.header and not table.header[0]:
        user = 0  # as a pivot table is saved
    columns = [at for at in range(options.skip_columns, table.width) if at != user]
    if not columns:
        raise DataError(f"{table.name} has no columns left for items. Check --skip-columns and --separator.")
    items = {str(at): table.header[at] if table.header else str(place) for place, at in enumerate(columns, 1)}
    unit = "each row" if user is None else describe(table, user, options.user)
    labels = "named by the header" if table.header else "numbered from 1, as there is no header"
    notes.say(f"{PRIVACY_UNIT}{unit}. The {len(items):,} items from column {columns[0] + 1} on are {labels}.")

    wide = pl.concat(table.read(columns if user is None else [user, *columns]))
    if user is None:
        users = pl.int_range(1, len(wide) + 1, eager=True).cast(pl.String)
        users = f"{number + 1}:" + users if number else users
    else:
        coded = encode(wide[str(user)], table.name)
        users = coded.values.gather(coded.codes)
    cells = pl.col(list(items)).cast(pl.String).str.strip_chars()
    rows = wide.select(LINE, users.alias("user"), cells).unpivot(index=[LINE, "user"], variable_name="item")
    rating = pl.col("value")
    is_rated = ~rating.is_in(["", "NA", "NaN", "nan", str(options.missing or "")])
    if options.missing is not None:
        as_number = pl.lit(str(options.missing)).cast(pl.Float64, strict=False)
        is_rated &= (rating.cast(pl.Float64, strict=False) != as_number).fill_null(True)
    rows = rows.filter(is_rated).sort(LINE, maintain_order=True)
    return _long_table(table, rows.select(LINE, "user", pl.col("item").replace_strict(items), rating=rating))


def from_mind(table: Table, notes: Notes) -> Table:
    """MIND's behaviors.tsv: impression, user, time, earlier clicks, and the items shown, each ending in -1 or -0."""
    if table.width != 5:
        raise DataError(f"MIND's layout has 5 columns, and {table.name} has {table.width}.")
    notes.say(f"{PRIVACY_UNIT}the user: column 2. Items shown but not clicked count as impressions.")
    rows = pl.concat(table.read([1, 2, 3, 4])).rename({"1": "user"})
    rows = rows.with_columns(time=parse_times(rows["2"], _MIND_TIME, table.name).cast(pl.Datetime("ms")))

    def listed(column: str) -> pl.DataFrame:
        items = pl.col(column).cast(pl.String).str.extract_all(r"\S+")
        return rows.select(LINE, "user", "time", item=items).explode("item").drop_nulls("item")

    # The earlier clicks have no times of their own; they were made before the log began.
    before = pl.lit(rows["time"].min(), pl.Datetime("ms")) - pl.duration(seconds=1, time_unit="ms")
    earlier = listed("3").with_columns(time=before, event=pl.lit("click"))
    item = pl.col("item")
    event = pl.when(item.str.ends_with("-1")).then(pl.lit("click")).otherwise(pl.lit("impression"))
    shown = listed("4").with_columns(item.str.replace(r"-[01]$", ""), event=event)
    return _long_table(table, pl.concat([earlier, shown]).sort(LINE, maintain_order=True))


def _long_table(source: Table, rows: pl.DataFrame) -> Table:
    header = rows.drop(LINE).columns
    rows = rows.rename({name: str(at) for at, name in enumerate(header)})

    def read(positions: Sequence[int]) -> list[pl.DataFrame]:
        return [rows.select(LINE, *map(str, positions))]

    return Table(source.name, header, rows.drop(LINE).clear(), read, source.unit)
