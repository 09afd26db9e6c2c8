"""Read a list of links between people: who is whose friend, or who trusts whom."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.data import names
from reticent.data.ids import encode, is_garbled, merge
from reticent.data.notes import Notes
from reticent.data.sources import Source, open_tables
from reticent.data.table import LINE, Dialect, Table
from reticent.data.unpack import reading
from reticent.errors import DataError

_FROM = ("source", "src", "from", "fromnode", "truster", "trustor", "follower", "user1", "usera", "node1", "id1")
_TO = ("target", "dst", "to", "tonode", "trustee", "followee", "user2", "userb", "node2", "id2", "friend")
_WEIGHT = "(trust|link|edge)?(weight|value|score|strength|rating|level)|trust"
_COMMENT = r"^[#%](\s|$)"


@dataclass(frozen=True, repr=False, eq=False)
class Graph:
    """One entry in each array for each link, directed as written, in order of source and then of target."""

    ids: pl.Series
    """Distinct text; `sources` and `targets` hold places in it."""
    sources: NDArray[np.int32]
    targets: NDArray[np.int32]
    weights: NDArray[np.float32]
    """As written, so distrust is 0 or below. 1 where the file gives none."""
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Graph({len(self.ids):,} people, {len(self.sources):,} links)"


def read_graph(source: Source, *, encoding: str = "utf-8") -> Graph:
    """Rows of two ids and perhaps a weight. Links to oneself are dropped, and of a repeated link the last stands."""
    notes, parts = Notes(), []
    dialect = Dialect(separator=None, header=None, encoding=encoding, named=(_FROM[0], _TO[0], *_FROM, *_TO))
    for table in open_tables(source, dialect, notes):
        with reading(table.name):
            parts.append(_links(table, notes))
    links = pl.concat(parts)
    notes.require_enough(len(links), "A graph has a row for each link: two ids, and perhaps a weight.")

    people = merge([encode(links[end], "the graph") for end in ("source", "target")])
    sources, targets = np.split(people.codes, 2)
    keys = sources.astype(np.int64) << 32 | targets
    order = np.argsort(keys, kind="stable")
    kept = order[(np.diff(keys[order], append=-1) != 0) & (sources != targets)[order]]
    return Graph(
        people.values.alias("user"), sources[kept], targets[kept], links["weight"].to_numpy()[kept], notes.all()
    )


def _links(table: Table, notes: Notes) -> pl.DataFrame:
    columns = _columns(table)
    rows = pl.concat(table.read(list(columns.values())))
    cells = {role: encode(rows[str(at)], table.name) for role, at in columns.items()}
    rows = rows.select(LINE, **{role: coded.values.gather(coded.codes) for role, coded in cells.items()})
    rows = rows.filter(~pl.col("source").str.contains(_COMMENT).fill_null(pl.col("target").is_null()))
    written = pl.col("weight").fill_null("1") if "weight" in columns else pl.lit("1")
    rows = rows.with_columns(weight=written.str.replace(",", ".").cast(pl.Float32, strict=False))

    is_whole = (~is_garbled(rows["source"]) & ~is_garbled(rows["target"]) & rows["weight"].is_finite()).fill_null(False)
    fault = "that lack an id, or whose weight is not a number"
    notes.malformed(fault, table.name, table.unit, rows[LINE].filter(~is_whole))
    return rows.filter(is_whole).drop(LINE)


def _columns(table: Table) -> dict[str, int]:
    """By their usual names, or else in the order source, target, weight."""
    if table.width < 2:
        raise DataError(f"{table.name} has one column. A graph has two ids in each row.")

    def called(pattern: str) -> int | None:
        return next((at for at, name in enumerate(table.header or ()) if names.matches(pattern, name)), None)

    source, target = (called(f"({'|'.join(usual)})(id)?") for usual in (_FROM, _TO))
    columns = {"source": 0, "target": 1} if source is None or target is None else {"source": source, "target": target}
    weight = called(_WEIGHT)
    if weight is None and table.width > 2 and 2 not in columns.values():
        # A kind of link, or the time when it was made, is no weight.
        numbers = table.sample["2"].cast(pl.String).str.strip_chars().str.contains(r"^[+-]?\d{0,7}([.,]\d+)?$")
        weight = 2 if numbers.any() and called("|".join([*names.LOG["time"], "since|year"])) != 2 else None
    return columns if weight is None else columns | {"weight": weight}
