"""How numbers and gaps are spelled in files. The patterns suit both Python and Polars."""

import math
import re
from collections.abc import Sequence

import polars as pl

# Gaps among numbers and dates, in lower case.
MISSING = (
    *("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "(null)", "none", "nil"),
    *("missing", "(blank)", "\\n", "?", "-", "--", ".", "\u2013", "\u2014"),
)

# What programs write for a gap. Unlike "None" or "Nan", these are seldom meant as a name.
EXPORTED_GAPS = (
    *("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", "(null)"),
    *("(blank)", "\\N"),
)

# Marks that group thousands, whichever the decimal mark is.
GROUPING = " '\u2019\u00a0\u202f"

_SIGNS = "$£€¥₹₩₽₺₪₫฿₴₱₦"
_CODES = (
    "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|Rs\\.?|kr\\.?|zł|Kč"
)
CURRENCY = rf"(?:[A-Z]{{1,2}})?[{_SIGNS}]|{_CODES}"
UNIT = f"%|{CURRENCY}"

SURE_POINT = re.compile(r"\.(?:[0-9]{1,2}|[0-9]{4,})$", re.MULTILINE)
"""A point that cannot be one that groups thousands."""

_SAMPLE_CELLS = 1_000


def _number_pattern(decimal: str) -> str:
    grouping = GROUPING + ("," if decimal == "." else ".")
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    digits = rf"(?:{grouped}{lakhs}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"(?:{digits})(?:[eE][-+]?[0-9]+)?"


NUMBER = {decimal: _number_pattern(decimal) for decimal in ".,"}
"""Digits with no sign, by their decimal mark."""


def amount_pattern(number: str, unit: str = UNIT) -> str:
    """Match a whole cell such as -12, 12%, -$12, $-12, 12 €, (12) or 12-."""
    sign, unit = "[-+\u2212]", rf"\s*(?:(?:{unit})\s*)?"
    forms = (
        f"{sign}?{unit}{number}{unit}",
        f"{unit}{sign}{number}{unit}",
        rf"{unit}\({unit}{number}{unit}\){unit}",
        f"{unit}{number}-{unit}",
    )
    return rf"^\s*(?:{'|'.join(forms)})$"


ANY_NUMBER = f"(?:{NUMBER['.']}|{NUMBER[',']})"
AMOUNT = amount_pattern(ANY_NUMBER)

# Python takes a while to compile the whole pattern, and most cells are settled without it.
_PLAIN = re.compile(r"\s*-?[0-9]+(?:[.,][0-9]+)?\s*")
_COULD_BE_AMOUNT = re.compile(r"[^0-9]{0,8}[0-9](?:[^-/:A-Za-z]|[eE][-+]?)*[^0-9]{0,8}")


def is_amount(cell: str) -> bool:
    """Say whether a person would call `cell` a number."""
    return bool(
        _PLAIN.fullmatch(cell) or (_COULD_BE_AMOUNT.fullmatch(cell) and re.match(AMOUNT, cell))
    )


def spelled(row: Sequence[object]) -> list[str]:
    """Return the cells of a row as text with no outer spaces, which is empty for a null."""
    return ["" if cell is None else str(cell).strip() for cell in row]


def is_missing(cell: str) -> bool:
    """Say whether `cell` stands for a missing number."""
    return cell.strip().lower() in MISSING


def without_gaps(cells: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    """Strip each cell, and make nulls of the spellings of a missing number and of `missing`."""
    cells = cells.str.strip_chars()
    return cells.set(cells.str.to_lowercase().is_in([*MISSING, *missing]).fill_null(False), None)


def as_lines(sample: pl.Series) -> str:
    """Give each value a line. Python searches so few in less time than Polars takes to start."""
    lines = "\n".join(cells := sample.to_list())
    is_even = lines.count("\n") < len(cells)
    return lines if is_even else "\n".join(cell.replace("\n", " ") for cell in cells)


def are_most(pattern: re.Pattern[str], lines: str) -> bool:
    """Say whether a pattern that is tied to the start of a line fits most of them."""
    return 2 * len(pattern.findall(lines)) > lines.count("\n") + 1


def are_floats(cells: pl.Series) -> bool:
    """Say whether there are values, all written as a program would write a finite number."""
    floats = cells.cast(pl.Float64, strict=False)
    return 0 < cells.count() == floats.count() and math.isfinite(floats.sum())


def sample_of(column: pl.Series, missing: Sequence[str] = ()) -> pl.Series:
    """Return values from all over a text column, stripped. It has none only if all are gaps."""
    step = column.count() // _SAMPLE_CELLS + 1
    sample = column.gather_every(step) if step > 1 else column
    if not missing and not sample.has_nulls() and are_floats(sample):
        return sample
    # For so few cells, Python is done before Polars has planned its queries.
    gaps, written = {*MISSING, *missing}, sample.to_list()
    cells = list(map(str.strip, filter(None, written)))
    if not gaps.isdisjoint(map(str.lower, cells)):
        cells = [own for own in cells if own.lower() not in gaps]
    if cells == written:
        return sample
    return pl.Series(cells) if cells else without_gaps(column, missing).drop_nulls()
