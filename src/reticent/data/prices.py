"""Amounts as people type them: $1,299.00, 1.299,00 €, CHF 1'299.–, free."""

import re
import unicodedata

import polars as pl

from reticent.errors import DataError

_AMOUNT = re.compile(
    r"([^\d.,(#−-]{0,8}?|[A-Za-z]{1,3}\. ?)([.,]?\d[\d.,' \u2019]{0,24}?)(?:[.,][-–—]{1,2})?( ?[^\d%-]{0,8})"
)
_EXPONENT = re.compile(r"\d{1,20}([.,]\d+)?[eE][+-]?0?\d")
_GROUPED = r"\d*|[1-9]\d{0,2}(%s\d{2,3})*%s\d{3}"
_WITH_MARK = {
    mark: re.compile(f"({_GROUPED % (between, between)})(?:[{mark}](\\d*))?")
    for mark, between in ((".", "[,' \u2019]"), (",", "[.' \u2019]"))
}
_WRITTEN_WITH_A_POINT = ("$", "US$", "£", "¥", "₹", "₩")
_FREE = ("free", "gratis", "gratuit", "kostenlos")
_MULTIPLIERS = ("k", "m", "mn", "bn", "mio", "million")


def parse_prices(cells: pl.Series, decimal: str | None) -> pl.Series:
    """Null where a cell is no price. The decimal mark belongs to the column: one 4.50 settles what 1,299 is."""
    readings = {cell: _readings(cell) for cell in cells.drop_nulls().unique()}
    marks = {decimal} if decimal else {mark for found in readings.values() if len(found) == 1 for mark in found}
    prices = {}
    for cell, found in readings.items():
        if len(set(found.values())) > 1:
            if len(marks) != 1:
                raise DataError(f"A price such as {cell} can be read in two ways. Give --catalog-decimal . or ,")
            found = {mark: found[mark] for mark in marks}
        prices[cell] = next(iter(found.values()), None)
    return pl.Series([prices.get(cell) for cell in cells.to_list()], dtype=pl.Float64)


def _readings(cell: str) -> dict[str, float]:
    """The amount under each decimal mark that fits."""
    if cell.casefold() in _FREE:
        return dict.fromkeys(_WITH_MARK, 0.0)
    if _EXPONENT.fullmatch(cell):
        return dict.fromkeys(_WITH_MARK, float(cell.replace(",", ".")))
    match = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", cell))
    if not match or match[3].strip(" .").casefold() in _MULTIPLIERS:
        return {}
    found = {}
    for mark, pattern in _WITH_MARK.items():
        if parts := pattern.fullmatch(match[2].strip()):
            found[mark] = float(re.sub(r"\D", "", parts[1]) + "." + (parts[3] or "0"))
    is_thousands = len(found) > 1 and "," in match[2] and match[1].strip() in _WRITTEN_WITH_A_POINT
    return {".": found["."]} if is_thousands else found
