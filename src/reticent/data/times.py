"""Times as people write them, as Unix milliseconds. A time with no zone is UTC."""

import polars as pl

from reticent.errors import DataError

_MILLISECONDS = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6, "excel": 86_400_000.0}
_EXCEL_DAYS_TO_1970 = 25_569
_YEARS_1_TO_9999 = (-62_135_596_800_000, 253_402_300_800_000)

_CLOCKS = (
    " %H:%M:%S%.f",
    " %H:%M:%S%.f%#z",
    " %H:%M:%S%.f %#z",
    "",
    " %H:%M",
    " %H:%M%#z",
    " %I:%M:%S %p",
    " %I:%M %p",
)
_DATES = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d-%B-%Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%a, %d %B %Y",
)
_APACHE = "%d/%b/%Y:%H:%M:%S %z"
_SMALL_FIRST = r"^\d{1,2}[-/]\d{1,2}[-/]\d{4}"


class UnclearTimeError(DataError):
    pass


def parse_times(column: pl.Series, time_format: str | None, table: str) -> pl.Series:
    """Null where a cell is blank or is no time."""
    if column.dtype in (pl.Datetime, pl.Date):
        return column.dt.epoch("ms")
    if column.dtype.is_numeric() and time_format in (None, *_MILLISECONDS):
        return _from_numbers(column.cast(pl.Float64), time_format, table)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        raise UnclearTimeError(f"The time column of {table} holds neither dates nor numbers. Name another with --time.")

    text = column.cast(pl.String).str.strip_chars()
    if time_format not in (None, *_MILLISECONDS):
        try:
            return _from_pattern(text, str(time_format))
        except pl.exceptions.PolarsError:
            raise DataError("--time-format must be s, ms, us, ns, excel or a pattern such as %d/%m/%Y %H:%M.") from None
    numbers = text.cast(pl.Float64, strict=False)
    times = _from_numbers(numbers, time_format, table)
    if time_format is None and numbers.null_count() > text.null_count():
        return times.zip_with(numbers.is_not_null(), _from_text(text, table))
    return times


def _from_numbers(numbers: pl.Series, unit: str | None, table: str) -> pl.Series:
    number = pl.first()
    if unit is not None:
        scaled = (number - (_EXCEL_DAYS_TO_1970 if unit == "excel" else 0)) * _MILLISECONDS[unit]
    elif numbers.count() and numbers.is_between(30_000, 60_000).all():
        raise UnclearTimeError(f"The times in {table} may be a spreadsheet's days. Say --time-format excel, or s.")
    else:
        # From 1973 to 5138, the size of a Unix time tells its unit.
        size = number.abs()
        scaled = number * pl.when(size < 1e11).then(1e3).when(size < 1e14).then(1.0).when(size < 1e17).then(
            1e-3
        ).otherwise(1e-6)
    times = numbers.to_frame().select(pl.when(scaled.is_between(*_YEARS_1_TO_9999)).then(scaled.round()))
    return (
        _with_packed_dates(times.to_series().cast(pl.Int64), numbers)
        if unit is None
        else times.to_series().cast(pl.Int64)
    )


def _with_packed_dates(times: pl.Series, numbers: pl.Series) -> pl.Series:
    """20240315 and 20240315103000 are dates: as Unix times they would lie in 1970 and 2611."""
    for scale, pattern in ((1, "%Y%m%d"), (10**6, "%Y%m%d%H%M%S")):
        is_packed = numbers.is_between(19_700_101 * scale, 21_000_101 * scale).fill_null(False)
        if is_packed.any():
            dates = _from_pattern(numbers.cast(pl.Int64, strict=False).cast(pl.String), pattern)
            times = dates.zip_with(is_packed & dates.is_not_null(), times)
    return times


def _from_text(text: pl.Series, table: str) -> pl.Series:
    text = text.str.replace(r"^(.{10})[Tt](\d)", "$1 $2").str.replace(r" ?(Z|UTC|GMT)$", "")
    small_first = text.str.contains(_SMALL_FIRST).fill_null(False)
    patterns = [_APACHE, *(date + clock for date in _DATES for clock in _CLOCKS)]
    times = _from_patterns(
        text.zip_with(~small_first, text.clear(len(text))), patterns[1:9] + patterns[:1] + patterns[9:]
    )
    if not small_first.any():
        return times

    # The order of day and month belongs to the file, like its separator: one date such as 31/01 settles it.
    slashed = text.str.replace(r"^(\d+)-(\d+)-", "$1/$2/").zip_with(small_first, text.clear(len(text)))
    day_first, month_first = (_from_patterns(slashed, [date + c for c in _CLOCKS]) for date in ("%d/%m/%Y", "%m/%d/%Y"))
    for one, other in ((day_first, month_first), (month_first, day_first)):
        if one.equals(other) or (one.count() > other.count() and not (one.is_null() & other.is_not_null()).any()):
            return one.zip_with(small_first, times)
    raise UnclearTimeError(
        f"The dates in {table} may have the day or the month first. Give --time-format, such as %d/%m/%Y %H:%M."
    )


def _from_patterns(text: pl.Series, patterns: list[str]) -> pl.Series:
    """Each pattern is tried on the cells that the ones before it left."""
    times = pl.Series(dtype=pl.Int64).clear(len(text))
    left = text.is_not_null().arg_true()
    for pattern in patterns:
        if left.is_empty():
            break
        found = _from_pattern(text.gather(left), pattern)
        found = found.set(found.fill_null(0) < -30_000_000_000_000, None)  # %Y took a year of two digits
        times.scatter(left, found)
        left = left.filter(found.is_null())
    return times


def _from_pattern(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.to_datetime(pattern, time_unit="ms", strict=False, cache=False).dt.epoch("ms")
