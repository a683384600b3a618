"""Columns to dates and times. A time is taken as the clock showed it, whatever its zone."""

import re
from collections.abc import Sequence
from datetime import datetime

import polars as pl

from shoal.errors import InputError
from shoal.tables.numbers import is_numeric, read_numbers
from shoal.tables.reading import Reading
from shoal.tables.spelling import are_most, as_lines, sample_of, without_gaps
from shoal.tables.table import Table, joined
from shoal.tables.wording import stray_word_cure, warn

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_MONTH_NUMBERS = {month[:3]: str(number) for number, month in enumerate(_MONTHS, 1)}
_MONTH = "|".join([*_MONTHS, *_MONTH_NUMBERS, "sept"])
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+)?"
_TIME = (
    r"(?:(?:t|,?\s+)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r"\s*(?<half>[ap]m)?\s*(?:z|utc|gmt|[-+][0-9]{2}(?::?[0-9]{2})?)?)?"
)
_PARTS = (
    rf"^{_WEEKDAY}(?<first>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?(?<mark>[-/., ]+)"
    rf"(?<middle>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?[-/., ]+(?<last>[0-9]{{1,4}}){_TIME}$"
)
# Stricter than the parts, which 1.2.3 or a telephone number would fit too.
_DAY, _YEAR = "(?:[0-2]?[0-9]|3[01])", "(?:1[6-9]|2[01])[0-9]{2}"
_DATE = (
    rf"^{_WEEKDAY}(?:{_YEAR}[-/.]{_DAY}[-/.]{_DAY}|{_DAY}[-/.]{_DAY}[-/.]{_YEAR}"
    rf"|{_DAY}/{_DAY}/[0-9]{{2}}|[0-3][0-9][-.][0-3][0-9][-.][0-9]{{2}}"
    rf"|(?:[0-9]{{1,4}}[a-z]{{0,2}}[-/., ]+(?:{_MONTH})|(?:{_MONTH})[-/., ]+{_DAY}[a-z]{{0,2}})"
    rf"[-/., ]+[0-9]{{2,4}}){_TIME}$"
)
_ISO = re.compile(
    rf"(?m)^{_YEAR}-[01][0-9]-[0-2][0-9](?:[ T][0-9]{{2}}(?::[0-9]{{2}}){{2}}(?:\.[0-9]+)?)?$"
)
_HAS_PARTS = re.compile(r"(?m)^.{0,80}?[0-9][-/., ]")
_DATE_NAME = re.compile(
    r"\b(?:\w*dat(?:um|etime)|(?:order|invoice|birth|ship|start|end|due|(?<!.to ))date"
    r"|timestamp|fecha|dob|birthday)\b"
)
# These may name an amount too, so their numbers must be days of recent years. Words that usually
# name a count or a sum, such as opened, delivered or due, are not among them.
_EVENT_NAME = re.compile(
    r"\w.* (?:at|on|since|until|dt)|(?:first|last) (?:order|purchase|visit|login|seen|contact)"
    r"|(?:(?:order|invoice|purchase|transaction) )?(?:day|week|month|period|when)"
    r"|(?:order|invoice|purchase|transaction) time|start|end|from|to|deadline|expir(?:es|y)"
    r"|sign ?up|(?:join|creat|updat|modifi|hir)ed"
)
_PLAIN_DATE = re.compile(
    r"(?:(?P<iso>[0-9]{4})|[0-9]{1,2})(?P<mark>[-/.])[0-9]{1,2}(?P=mark)[0-9]{1,4}"
    r"(?:(?P<gap>[ T])[0-9]{1,2}:[0-9]{2}(?P<seconds>:[0-9]{2}(?P<fraction>\.[0-9]+)?)?)?"
)
_YEARS = datetime(1000, 1, 1), datetime.max

# Spreadsheets count days from here. The ranges are from 1927 to 2119, and from 1990 to 2049.
_SERIAL_ZERO = datetime(1899, 12, 30)
_SERIAL_DAYS, _RECENT_DAYS = (10_000, 80_000), (32_874, 54_789)
_COMPACT_DAYS = (16_000_101, 21_991_231)
_FIRST_SHORT_YEAR = 69


def holds_dates(sample: pl.Series) -> bool:
    """Say whether most of these stripped values are dates."""
    if are_most(_ISO, lines := as_lines(sample)):
        return True
    if not are_most(_HAS_PARTS, lines):
        return False
    return 2 * sample.str.to_lowercase().str.contains(_DATE).sum() > len(sample)


def serial_days(name: str) -> tuple[int, int] | None:
    """Return the range of numbers that are days in a column of this name, if any are."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", name).lower().strip()
    if _DATE_NAME.search(words):
        return _SERIAL_DAYS
    return _RECENT_DAYS if _EVENT_NAME.fullmatch(words) else None


def day_numbers(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    """Return the cells that are bare numbers as such, and the others as nulls."""
    return without_gaps(cells, missing).str.replace(",", ".").cast(pl.Float64, strict=False)


def holds_day_numbers(table: Table, name: str, sample: pl.Series) -> bool:
    """Recognise a column that is named as a date, and holds serial numbers or 20240131."""
    if (span := serial_days(name)) is None:
        return False
    if 2 * sample.str.contains(f"^{_YEAR}[01][0-9][0-3][0-9]$").sum() > len(sample):
        span = _COMPACT_DAYS
    if 2 * day_numbers(sample, ()).is_between(*span).sum() <= len(sample):
        return False
    return day_numbers(table.column(name), table.reading.missing).is_between(*span).all()


def read_dates(table: Table, name: str) -> pl.Series:
    """Return a column as Datetime, with nulls for gaps. Anything else is an error."""
    if table.whole is not None:
        # Beside the rows that settle the order of day and month, a part reads as the whole does.
        both = [own._replace(cells=own.cells[[name]]) for own in (table.whole.sample, table)]
        return read_dates(joined(both), name)[both[0].cells.height :]
    column = table.column(name)
    if column.dtype == pl.Datetime:
        return column.dt.replace_time_zone(None).dt.cast_time_unit("us")
    if column.dtype in (pl.Date, pl.Null):
        return column.cast(pl.Datetime("us"))
    if (dates := _in_one_format(column, table.reading)) is not None:
        return dates
    if is_numeric(column, table.reading.missing):
        return _from_numbers(table, name)
    if column.dtype != pl.String:
        raise InputError(f"Column {name!r} of {table.name} holds no dates. Name one that does.")
    cells = without_gaps(column, table.reading.missing)
    distinct = cells.drop_nulls().unique(maintain_order=True)
    read = _from_parts(table, name, distinct)
    dates = cells.replace_strict(distinct, read, default=None, return_dtype=read.dtype)
    if (bad := dates.is_null() & cells.is_not_null()).any():
        raise table.bad_cell(name, bad, "is not a date", stray_word_cure(cells.filter(bad)[0]))
    return dates


def _in_one_format(column: pl.Series, reading: Reading) -> pl.Series | None:
    """Read dates that are all written as the first is, if its day and month are beyond doubt."""
    if column.dtype != pl.String or reading.missing:
        return None
    sample = sample_of(column)
    if not (found := len(sample) and _PLAIN_DATE.fullmatch(sample[0])):
        return None
    # Polars has a parser for fields of fixed width, which is several times quicker.
    lengths, digits = column.str.len_bytes(), len(found["fraction"] or "") - 1
    is_fixed = lengths.min() == lengths.max()
    fraction = f".%{digits}f" if is_fixed and digits in (3, 6, 9) else "%.f"
    pieces = {"gap": f"{found['gap']}%H:%M", "seconds": ":%S", "fraction": fraction}
    clock = "".join(spelling for piece, spelling in pieces.items() if found[piece])
    orders = (
        ["ymd"] if found["iso"] else [reading.date_order] if reading.date_order else ["dmy", "mdy"]
    )
    formats = [found["mark"].join(f"%{p}" for p in own.replace("y", "Y")) + clock for own in orders]
    fitting = formats if found["iso"] else [f for f in formats if not _as(sample, f).has_nulls()]
    if len(fitting) != 1:
        return None
    dates = _as(column, fitting[0], is_fixed)
    # The library would take the year 24 or -24 as it stands.
    is_whole = dates.count() == column.count() and dates.is_between(*_YEARS).all()
    return dates if is_whole else None


def _as(cells: pl.Series, spelling: str, is_fixed: bool = False) -> pl.Series:
    # Polars parses fields of fixed width faster than it looks a cell up among those it has parsed.
    is_quick = is_fixed or spelling.startswith("%Y-%m-%d")
    return cells.str.to_datetime(spelling, time_unit="us", strict=False, cache=not is_quick)


def _from_numbers(table: Table, name: str) -> pl.Series:
    """Read a spreadsheet's serial numbers, or 20240131."""
    numbers = read_numbers(table, [name]).to_series().alias("")
    if numbers.is_between(*_SERIAL_DAYS).all():
        if serial_days(name) == _RECENT_DAYS:
            warn(
                f"Read the numbers in {name!r} as a spreadsheet's dates. If they are amounts, "
                "rename the column."
            )
        seconds = (numbers * 86_400).round().cast(pl.Int64)
        return pl.select(pl.lit(_SERIAL_ZERO) + pl.duration(seconds=pl.lit(seconds))).to_series()
    digits = numbers.cast(pl.String).str.extract(r"^([0-9]{8})\.0$")
    dates = _as(digits, "%Y%m%d")
    if (bad := dates.is_null() & numbers.is_not_null()).any():
        raise table.bad_cell(name, bad, "is not a date", "Write dates as in 2024-01-31.")
    return dates


def _from_parts(table: Table, name: str, cells: pl.Series) -> pl.Series:
    """Cut each cell into its parts, put those in the order of ISO, and read that."""
    parts = cells.str.to_lowercase().str.extract_groups(_PARTS).struct.unnest()
    first, middle, last = pl.col("first"), pl.col("middle"), pl.col("last")
    stated = table.reading.date_order
    evident = (
        pl.when(first.str.contains("^[0-9]{4}$"))
        .then(pl.lit("ymd"))
        .when(first.str.contains("[a-z]"))
        .then(pl.lit("mdy"))
        .when(middle.str.contains("[a-z]"))
        .then(pl.lit("ymd" if stated == "ymd" else "dmy"))
    )
    parts = parts.with_columns(order=evident)
    order = pl.col("order").fill_null(stated or _usual_order(table, name, cells, parts))
    year = pl.when(order == "ymd").then(first).otherwise(last).cast(pl.Int32, strict=False)
    year += pl.when(year < _FIRST_SHORT_YEAR).then(2000).when(year < 100).then(1900).otherwise(0)
    month = pl.when(order == "mdy").then(first).otherwise(middle).str.head(3)
    day = pl.when(order == "dmy").then(first).when(order == "mdy").then(middle).otherwise(last)
    hour, half = pl.col("hour").fill_null("0").cast(pl.Int32), pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm").cast(int))
    clock = (hour, pl.col("minute").fill_null("0"), pl.col("second").fill_null("0"))
    iso = pl.format("{}-{}-{} {}:{}:{}", year, month.replace(_MONTH_NUMBERS), day, *clock)
    return _as(parts.select(iso).to_series(), "%Y-%m-%d %H:%M:%S%.f")


def _usual_order(table: Table, name: str, cells: pl.Series, parts: pl.DataFrame) -> str:
    """Tell day from month by the numbers above 12."""
    unsettled = parts.with_columns(cell=cells).filter(pl.col("order").is_null()).drop_nulls("first")
    first, middle = (unsettled[part].cast(pl.Int32) for part in ("first", "middle"))
    days_first, days_second = (first > 12).sum(), (middle > 12).sum()
    doubtful = unsettled["cell"].filter(first != middle)
    if days_first and days_second:
        doubtful = unsettled["cell"].filter(middle > 12 if days_first > days_second else first > 12)
        fault, cure = "has day and month in another order than the other dates", "Correct that."
    elif days_second:
        return "mdy"
    elif days_first or doubtful.is_empty() or (unsettled["mark"] == ".").all():
        return "dmy"
    else:
        fault = "can be read as two different dates"
        cure = "Say whether the `date_order` is dmy or mdy."
    bad = table.column(name).str.strip_chars().is_in(doubtful.implode())
    raise table.bad_cell(name, bad, fault, cure)
