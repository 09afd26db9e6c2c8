"""Read a catalogue's cells. Each function gives null for a cell that it cannot read."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec
import polars as pl

from reticent.data import names
from reticent.data.ids import encode
from reticent.data.times import UnclearTimeError, parse_times
from reticent.errors import DataError

_NOTHING = r"(?i)^(-|–|n/?a|nan|nat|null|none|\\N|)$"
_NEVER = r"(?i)^(never|-1|0|0\.0|0000-00-00.*)$"
_YEAR = r"^(1[4-9]\d\d|2[01]\d\d)(\.0)?$"
_TOO_SMALL_FOR_A_TIME = r"^[+-]?\d{1,7}(\.\d*)?$"
_SPREADSHEET_DAY = r"^[3-5]\d{4}(\.\d*)?$"
_LIST = re.compile(r"""\[\s*(["'{].*)?\]|\{\s*".*\}""", re.DOTALL)
_LABELS = ("Label", "label", "name", "term", "text", "title")
_SCHEMA = "(https?schemaorg)?"
_SOLD_OUT = (
    f"{_SCHEMA}(temporarily|currently)?"
    "(no|n|false|f|out|oos|outofstock|soldout|nostock|notinstock|(un|not)available|discontinued)"
)
_ON_SALE = (
    f"{_SCHEMA}(yes|y|true|t|(in|low)stock|low|available(fororder)?|limited(availability|stock)?|unlimited"
    "|(on)?(pre|back)order|presale|onlineonly|instoreonly)"
)
_COUNT = r"(?i)(?:only |[>~] ?)?([+-]?\d{1,15}(?:[,.'\s]\d{3})*)([.,]\d*)?\+?(?: ?[^\W\d][^\d]*)?"
_MOST_IN_STOCK = 2**31 - 1


def as_text(column: pl.Series) -> pl.Series:
    """Trimmed, with null for the usual ways to say that there is nothing."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise DataError("It holds lists or objects where single values are needed.")
    text = column.cast(pl.String).str.strip_chars()
    return _without(text, text.str.contains(_NOTHING))


def as_time_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Datetime:
        column = column.dt.epoch("ms").cast(pl.Datetime("ms"))
    text = as_text(column)
    return _without(text, text.str.contains(_NEVER))


def times(text: pl.Series, time_format: str | None, table: str, beside: pl.Series) -> pl.Series:
    """In Unix seconds. The dates `beside` them in the table may settle the order of day and month."""
    if time_format is None:
        text = text.str.replace(_YEAR, "$1-01-01")
        # 1 is a yes and 30 a number of days. Taken for 1970, either would hide its item.
        if not text.drop_nulls().str.contains(_SPREADSHEET_DAY).all():
            text = _without(text, text.str.contains(_TOO_SMALL_FOR_A_TIME))
    try:
        with suppress(UnclearTimeError):
            return parse_times(text, time_format, table) // 1000
        together = pl.concat([text, beside.filter(beside.str.contains(r"\d[-/]"))])
        return parse_times(together, time_format, table).head(len(text)) // 1000
    except DataError as error:
        raise DataError(str(error).replace("--time", "--catalog-time")) from None


def stock(text: pl.Series, column: str) -> pl.Series:
    counts = {cell: _count(cell) for cell in text.drop_nulls().unique()}
    if names.matches(names.OPPOSITE_OF_STOCK, column):
        for cell, count in counts.items():
            is_verdict = len(cell) <= len("false") and cell.casefold() not in ("out", "oos", "low")
            counts[cell] = int(not count) if is_verdict and count is not None else count
    return pl.Series([counts.get(cell) for cell in text.to_list()], dtype=pl.Int64)


def labels(column: pl.Series, separators: str, table: str) -> list[tuple[str, ...]]:
    """From lists, from lists written as JSON or Python, or from text cut at the first separator that the column has."""
    if column.dtype.is_nested():
        return [tuple(_labels_in(cell)) for cell in column.to_list()]
    cells = encode(column, table)
    text = cells.values.fill_null("")
    separator = next((mark for mark in separators if text.str.contains(mark, literal=True).any()), "|")
    found = [tuple(_labels_in(_as_list(cell) or cell.split(separator))) for cell in text.to_list()]
    return [found[code] for code in cells.codes.tolist()]


def _without(text: pl.Series, unwanted: pl.Series) -> pl.Series:
    return text.clone().scatter(unwanted.arg_true(), None)


def _count(cell: str) -> int | None:
    if match := re.fullmatch(_COUNT, cell):
        whole = int(re.sub(r"[,.'\s]", "", match[1]))
        return min(max(whole, 0), _MOST_IN_STOCK) or int(match[1] == "0" and bool((match[2] or "").strip(".,0")))
    return 0 if names.matches(_SOLD_OUT, cell) else 1 if names.matches(_ON_SALE, cell) else None


def _as_list(cell: str) -> list[object] | None:
    if _LIST.fullmatch(cell):
        with suppress(msgspec.DecodeError, RecursionError):
            return [msgspec.json.decode(cell)]
        # pandas writes lists as Python does, and arrays with no commas.
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return None if "\\" in cell else [ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ",", cell))]
    return None


def _labels_in(value: object, depth: int = 3) -> Iterator[str]:
    if isinstance(value, dict):
        value = next((value[key] for key in _LABELS if key in value), None)
    if isinstance(value, list) and depth:
        for part in value:
            yield from _labels_in(part, depth - 1)
    elif isinstance(value, str | int) and (label := str(value).strip()):
        yield label
