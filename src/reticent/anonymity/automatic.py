"""A hierarchy for a column that was given none: ranges of numbers or dates, prefixes of codes, or else `*` alone."""

import re

import numpy as np
import polars as pl

from reticent.anonymity.domains import ANY, Domain, range_domain, tree_domain
from reticent.data.people import Column, Floats
from reticent.data.times import parse_times

_CODE_NAME = re.compile(r"zip|post(al)?.?code|\b(plz|cep|fips|icd\d*|postal|code)\b|phone")
_MOST_BANDS = 7
_LONGEST_PREFIX = 11
_STAND_INS = 3  # such as "?", "n/a" and "unknown" among numbers


def automatic_domain(column: Column, time_format: str | None) -> Domain:
    values = column.values
    numbers = numbers_in(column)
    if numbers is not None:
        return range_domain(column, "numbers", numbers, _round_bands(numbers))
    if (times := _times(column, time_format)) is not None:
        return range_domain(column, "dates", times.cast(pl.Float64).to_numpy(), _calendar_bands(times))
    is_code = 2 * values.str.contains(r"^[\w ./+-]*\d[\w ./+-]*$").sum() > values.count()
    is_code &= 2 * values.str.contains(r"\p{Ll}{2}|^\d{1,3} ?- ?\d{1,3}$").sum() < values.count()  # 11th, 20-29
    levels = [values, *(_prefixes(values) if is_code else []), pl.repeat(ANY, len(values), eager=True)]
    paths = pl.DataFrame({str(at): level for at, level in enumerate(levels)})
    return tree_domain(column, "codes" if is_code else "categories", paths, np.arange(len(values)), len(values))


def numbers_in(column: Column) -> Floats | None:
    """Each value as a number or NaN, if the column holds quantities. A postcode or 007 is none."""
    values = column.values
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", column.name).casefold()
    if _CODE_NAME.search(words) or values.str.contains(r"^0\d{2,}$").any():
        return None
    numbers = values.cast(pl.Float64, strict=False)
    if numbers.count() < values.count():
        bare = values.str.normalize("NFKC").str.replace_all(r"[\p{Sc}%'\s]", "").str.replace("−", "-", literal=True)
        readings = [_grouped(bare, ",", "."), _grouped(bare, ".", ",")]
        numbers = max([numbers, *readings], key=pl.Series.count)
    finite = np.where(np.isfinite(array := numbers.to_numpy()), array, np.nan)
    return finite if _is_most(int(np.isfinite(finite).sum()), values.count()) else None


def _grouped(text: pl.Series, thousands: str, decimal: str) -> pl.Series:
    fits = text.str.contains(rf"^[+-]?(\d+|\d{{1,3}}([{thousands}]\d{{3}})+)([{decimal}]\d+)?$")
    plain = text.str.replace_all(thousands, "", literal=True).str.replace(decimal, ".", literal=True)
    return plain.cast(pl.Float64, strict=False).set(~fits.fill_null(False), None)


def _is_most(read: int, values: int) -> bool:
    return 2 * read > values and values - read <= max(_STAND_INS, values // 20)


def _times(column: Column, time_format: str | None) -> pl.Series | None:
    values = column.values
    could_be = values.str.contains(r"\d{4}\D.*\d|\d\D.*\d{4}" if time_format is None else r"\D").fill_null(False)
    if not _is_most(int(could_be.sum()), values.count()):
        return None
    times = parse_times(values.set(~could_be, None), time_format, f"the column {column.name}")
    return times if _is_most(times.count(), values.count()) else None


def _round_bands(numbers: Floats) -> list[Floats]:
    """Widths such as 5, 10, 20, 100: each divides the next."""
    span = float(np.nanmax(numbers) / 2 - np.nanmin(numbers) / 2) * 2
    if not 0 < span < np.inf:
        return []
    power = int(np.log10(span))
    widths = [step * 10.0**exponent for exponent in range(power - 3, power + 1) for step in (0.5, 1)]
    widths = [*widths, 2 * widths[-1], 4 * widths[-1]]
    return [np.floor(numbers / width) for width in widths[-_MOST_BANDS:] if width > 1 or np.nanmax(numbers % 1)]


def _calendar_bands(times: pl.Series) -> list[Floats]:
    moments = times.cast(pl.Datetime("ms"))
    starts = [moments.dt.truncate(unit).cast(pl.Float64).to_numpy() for unit in ("1d", "1mo", "1q")]
    years = moments.dt.year().cast(pl.Float64).to_numpy()
    return [*starts, *(np.floor(years / width) for width in (1, 5, 10, 20))]


def _prefixes(values: pl.Series) -> list[pl.Series]:
    """87812 becomes 8781*, 878** and so on."""
    lengths = values.str.len_chars()
    width = int(np.median(lengths.drop_nulls().to_numpy()))
    return [
        values.str.head(kept).str.pad_end(width, ANY).zip_with((lengths >= kept).fill_null(False), values)
        for kept in range(min(width - 1, _LONGEST_PREFIX), 0, -1)
    ]
