"""How numbers, gaps and names are spelled in text files."""

import re

import polars as pl

from shoal.tables.wording import counted, shortened, warn

# Compared in lower case.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?", "-", "--", ".", "—")

# What programs write for a gap. Unlike "None" or "?", these are seldom meant as a name.
EXPORTED_GAPS = ["NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"]

# Marks that group thousands, whichever the decimal mark is.
_GROUPING = " '\u2019\u00a0\u202f"

# What may surround the digits of an amount: 12%, $12, (12), 12-.
_DECORATION = "-+\u2212%()$£€¥₹ \u00a0\u202f"


def _number_pattern(decimal: str) -> str:
    grouping = _GROUPING + ("," if decimal == "." else ".")
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}})+"
    digits = rf"(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return rf"(?:{digits})(?:[eE][-+]?[0-9]+)?"


_NUMBER = {decimal: _number_pattern(decimal) for decimal in ".,"}

# Anything that a person would call a number, whether or not Shoal can read it.
AMOUNT = rf"^[{_DECORATION}]*(?:{_NUMBER['.']}|{_NUMBER[',']})[{_DECORATION}]*$"


def is_amount(cell: str) -> bool:
    """Say whether a person would call `cell` a number."""
    return re.match(AMOUNT, cell.strip()) is not None


def is_missing(cell: str) -> bool:
    """Say whether `cell` stands for a missing number."""
    return cell.strip().lower() in MISSING


def without_gaps(cells: pl.Series) -> pl.Series:
    """Strip each cell, and turn every spelling of a missing number into a null."""
    cells = cells.str.strip_chars()
    return cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)


def parse_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Read stripped text with the given decimal mark. What is no such number becomes a null."""
    cells = cells.str.replace("\u2212", "-", literal=True)
    valid = cells.str.contains(rf"^[-+]?{_NUMBER[decimal]}$")
    digits = cells.str.replace_all(rf"[^-+0-9eE{decimal}]", "").str.replace(",", ".", literal=True)
    return digits.cast(pl.Float64, strict=False).set(~valid.fill_null(False), None)


def warn_of_lookalikes(items: pl.Series) -> None:
    """Point out distinct `items` that look like gaps, or differ only in case or Unicode form."""
    items = items.cast(pl.String)
    plain = items.str.normalize("NFKC").str.to_lowercase()
    if gaps := items.filter(items.is_in(EXPORTED_GAPS)).to_list():
        warn(f"{gaps[0]!r} is counted as an item. If it stands for no item, empty those cells.")
    if (repeated := plain.is_duplicated()).any():
        first, second = items.filter(plain == plain.filter(repeated)[0]).head(2)
        warn(
            f"Found {counted(plain.filter(repeated).n_unique(), 'item')} spelled in several ways, "
            f"such as {shortened(first)!r} and {shortened(second)!r}, which differ only in case or "
            "Unicode form. Each spelling is counted on its own."
        )
