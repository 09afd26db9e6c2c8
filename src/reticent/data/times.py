"""Times as people write them, as Unix milliseconds. A time with no zone is UTC."""

from unicodedata import normalize

import polars as pl

from reticent.data.table import plain_digits
from reticent.errors import DataError

_MILLISECONDS = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6, "excel": 86_400_000.0}
_EXCEL_DAYS_TO_1970 = 25_569
_EXCEL_DAYS_1982_TO_2064 = (30_000, 60_000)
_YEARS_1_TO_9999 = (-62_135_596_800_000, 253_402_300_800_000)

_CLOCKS = " %H:%M:%S%.f| %H:%M:%S%.f%#z| %H:%M:%S%.f %#z|| %H:%M| %H:%M%#z| %I:%M:%S %p| %I:%M %p"
_DATES = "%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%d.%m.%Y|%d %B %Y|%d-%B-%Y|%B %d, %Y|%B %d %Y|%a, %d %B %Y"
_UTC = r" ?(UTC|GMT)$"
_APACHE = "%d/%b/%Y:%H:%M:%S %z"
_DAY_OR_MONTH_FIRST = r"^\d{1,2}[-/]\d{1,2}[-/]\d{4}"


class UnclearTimeError(DataError):
    pass


def parse_times(column: pl.Series, time_format: str | None, table: str, *, each_alone: bool = False) -> pl.Series:
    """Null where a cell is blank or is no time.

    A private build needs `each_alone`: no cell then settles how another is read, and one with two readings has none.
    """
    if column.dtype in (pl.Datetime, pl.Date):
        return column.dt.epoch("ms")
    if column.dtype.is_numeric() and time_format in (None, *_MILLISECONDS):
        return _from_numbers(column.cast(pl.Float64), time_format, table, each_alone)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        raise UnclearTimeError(f"The time column of {table} holds neither dates nor numbers. Name another with --time.")

    text = plain_digits(column.cast(pl.String)).str.strip_chars()
    if time_format not in (None, *_MILLISECONDS):
        try:
            return _from_pattern(text, normalize("NFKC", str(time_format)))
        except pl.exceptions.PolarsError:
            raise DataError("--time-format must be s, ms, us, ns, excel or a pattern such as %d/%m/%Y %H:%M.") from None
    numbers = text.cast(pl.Float64, strict=False)
    times = _from_numbers(numbers, time_format, table, each_alone)
    if time_format is None and numbers.null_count() > text.null_count():
        return times.zip_with(numbers.is_not_null(), _from_text(text, table, each_alone))
    return times


def refuse_spreadsheet_days(numbers: pl.Series, table: str) -> None:
    """Taken for seconds they fall in the right order, but all in one sitting in 1970."""
    if numbers.count() and numbers.is_between(*_EXCEL_DAYS_1982_TO_2064).all():
        raise UnclearTimeError(f"The times in {table} may be a spreadsheet's days. Say --time-format excel, or s.")


def _from_numbers(numbers: pl.Series, unit: str | None, table: str, each_alone: bool) -> pl.Series:
    if unit is None and not each_alone:
        refuse_spreadsheet_days(numbers, table)
    number = pl.first() - (_EXCEL_DAYS_TO_1970 if unit == "excel" else 0)
    # From 1973 to 5138, the size of a Unix time tells its unit.
    by_size = pl.when(number < 1e11).then(1e3).when(number < 1e14).then(1.0).when(number < 1e17).then(1e-3)
    scaled = number * (by_size.otherwise(1e-6) if unit is None else _MILLISECONDS[unit])
    in_range = pl.when(scaled.is_between(*_YEARS_1_TO_9999)).then(scaled.round()).cast(pl.Int64)
    times = numbers.to_frame().select(in_range).to_series()
    return _with_packed_dates(times, numbers) if unit is None else times


def _with_packed_dates(times: pl.Series, numbers: pl.Series) -> pl.Series:
    """20240315 and 20240315103000 are dates: as Unix times they would lie in 1970 and 2611."""
    for scale, pattern in ((1, "%Y%m%d"), (10**6, "%Y%m%d%H%M%S")):
        is_packed = numbers.is_between(19_700_101 * scale, 21_000_101 * scale).fill_null(False)
        if is_packed.any():
            dates = _from_pattern(numbers.cast(pl.Int64, strict=False).cast(pl.String), pattern)
            times = dates.zip_with(is_packed & dates.is_not_null(), times)
    return times


def _from_text(text: pl.Series, table: str, each_alone: bool) -> pl.Series:
    if text.str.contains(_UTC).any():
        text = text.str.replace(_UTC, "")
    blank = text.clear(len(text))
    doubtful = text.str.contains(_DAY_OR_MONTH_FIRST).fill_null(False)
    iso = [pattern.replace(" ", "T", 1) for pattern in _with_clocks("%Y-%m-%d")]
    times = _from_patterns(blank.zip_with(doubtful, text), [*iso, _APACHE, *_with_clocks(_DATES)])
    if not doubtful.any():
        return times

    slashed = text.str.replace(r"^(\d+)-(\d+)-", "$1/$2/").zip_with(doubtful, blank)
    day_first, month_first = (_from_patterns(slashed, _with_clocks(date)) for date in ("%d/%m/%Y", "%m/%d/%Y"))
    if each_alone:
        sole = day_first.zip_with(day_first.is_not_null(), month_first)
        return sole.scatter((day_first != month_first).arg_true(), None).zip_with(doubtful, times)
    # The order of day and month belongs to the file, like its separator: one date such as 31/01 settles it.
    for one, other in ((day_first, month_first), (month_first, day_first)):
        if one.equals(other) or (one.count() > other.count() and not (one.is_null() & other.is_not_null()).any()):
            return one.zip_with(doubtful, times)
    raise UnclearTimeError(
        f"The dates in {table} may have the day or the month first. Give --time-format, such as %d/%m/%Y %H:%M."
    )


def _with_clocks(dates: str) -> list[str]:
    return [date + clock for date in dates.split("|") for clock in _CLOCKS.split("|")]


def _from_patterns(text: pl.Series, patterns: list[str]) -> pl.Series:
    """Each pattern is tried on the cells that those before it left."""
    times = pl.Series(dtype=pl.Int64).clear(len(text))
    left = text.str.contains(r"(^|[-/. ])\d{4}([-/.: ]|$)").arg_true()  # %Y would take 24 for the year 24
    first = text.drop_nulls().head(1)
    # A failed parse is slow, so the pattern of the first cell goes first. No cell has two readings.
    likely = next((pattern for pattern in patterns if _from_pattern(first, pattern).count()), patterns[0])
    for pattern in [likely, *patterns]:
        if left.is_empty():
            break
        found = _from_pattern(text.gather(left), pattern)
        times.scatter(left, found)
        left = left.filter(found.is_null())
    return times


def _from_pattern(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.to_datetime(pattern, time_unit="ms", strict=False, cache=False).dt.epoch("ms")
