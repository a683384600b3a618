"""How a text column writes its numbers: their decimal mark, and any unit beside them.

1,234 has two meanings. A column takes the mark that its own values call for, or else the one that
the other columns do. If nothing settles it, that is an error.
"""

import re
from typing import NamedTuple

import polars as pl

from shoal.tables.spelling import (
    AMOUNT,
    ANY_NUMBER,
    CURRENCY,
    GROUPING,
    NUMBER,
    SURE_POINT,
    UNIT,
    amount_pattern,
    are_most,
    as_lines,
    sample_of,
)
from shoal.tables.table import Table

# 12 kg or 12kg, but neither the seat 12A nor the rank 12th.
_MEASURE = rf"^[-+]?{ANY_NUMBER}(?:\s+(\p{{L}}[\p{{L}}/²³]{{0,7}})|\s*(°[CF]?|\p{{Ll}}{{1,3}}))$"
_ORDINALS = ("st", "nd", "rd", "th")
_USUAL_SHARE = 0.9
_FIRST_CELLS = 100

_PLAIN = {mark: rf"^[-+]?[0-9]*+[{mark}]?[0-9]*+(?:[eE][-+]?[0-9]+)?$" for mark in ".,"}
_NEVER = r"\b\B"
_STARTS_AS_AMOUNT = re.compile(rf"(?m)^(?:{CURRENCY}|[^\w\n])*+[0-9]++(?![-/:][0-9])")
_BARE = re.compile(r"(?m)^[$£€]?-?[0-9]+(?:[.,][0-9]+)?$")
_WITH_COMMAS = re.compile(r"(?:-?[0-9]++(?:,[0-9]++)?+\n)*+")


class Notation(NamedTuple):
    """`unit` is a pattern. `plain` and `padded` describe the usual cell, for the sake of speed."""

    decimal: str
    unit: str
    plain: bool
    padded: bool

    def is_standard(self) -> bool:
        """Say whether the usual cell is written as a program would write it."""
        return self.decimal == "." and self.plain and not self.padded


def holds_amounts(sample: pl.Series) -> bool:
    """Say whether most of these values are numbers, bare or with a unit."""
    if 2 * sample.cast(pl.Float64, strict=False).count() > len(sample):
        return True
    if not are_most(_STARTS_AS_AMOUNT, lines := as_lines(sample)):
        return False
    if are_most(_BARE, lines):
        return True
    return 2 * sample.str.contains(AMOUNT).sum() > len(sample) or _measure(sample) is not None


def _measure(sample: pl.Series) -> str | None:
    """Return the unit of measure that nearly all values end in."""
    if sample.str.contains(_MEASURE).sum() <= _USUAL_SHARE * len(sample):
        return None
    units = sample.str.extract(_MEASURE, 1).fill_null(sample.str.extract(_MEASURE, 2))
    unit = units.drop_nulls().mode().min()
    usual = unit not in (None, *_ORDINALS) and (units == unit).sum() > _USUAL_SHARE * len(sample)
    return str(unit) if usual else None


def find_notations(
    table: Table, columns: dict[str, pl.Series], clean: set[str]
) -> dict[str, Notation]:
    """Work out how each text column is written. Those that are `clean` hold only floats."""
    if table.whole is not None:
        sample, decided, key = table.whole.sample, table.whole.decided, (Notation, *columns)
        if key not in decided:
            sampled = {name: sample.column(name) for name in columns}
            decided[key] = find_notations(sample._replace(whole=None), sampled, set())
        return dict(decided[key])
    stated, missing = table.reading.decimal, table.reading.missing
    # Floats are what they seem unless there are signs of decimal commas, so they come last.
    samples = {name: sample_of(columns[name], missing) for name in columns if name not in clean}
    units = {name: _unit(sample) for name, sample in samples.items()}
    marks = {name: stated or _own_mark(samples[name], units[name]) for name in samples}
    commas_likely = "," in (stated, *marks.values()) or table.separator == ";"
    notations = dict.fromkeys(clean, Notation(".", _NEVER, plain=True, padded=False))
    if not commas_likely and all(marks.values()):
        columns = {name: columns[name] for name in samples}
    for name in clean & columns.keys():
        samples[name], units[name] = sample_of(columns[name], missing), _NEVER
        marks[name] = stated or _own_mark(samples[name], _NEVER)
    usual = {mark for mark in marks.values() if mark}
    if columns and table.is_text and pl.Float64 in table.cells.dtypes:
        usual.add(".")
    for name, column in columns.items():
        mark = marks[name] or ("." if name in clean and not commas_likely else None)
        mark = mark or _late_mark(table, name, units[name], usual, commas_likely)
        n_plain = len(re.findall(_PLAIN[mark], as_lines(samples[name]), re.MULTILINE))
        plain = n_plain >= _USUAL_SHARE * len(samples[name])
        padded = any(cell and cell != cell.strip() for cell in column.head(_FIRST_CELLS).to_list())
        notations[name] = Notation(mark, units[name], plain, padded)
    return notations


def _unit(sample: pl.Series) -> str:
    """Return a pattern for the commonest unit. Any other is an error, and so is a lone percent."""
    if not "".join(sample.to_list()).strip("0123456789.,-"):
        return _NEVER
    units = sample.filter(sample.str.contains(AMOUNT)).str.extract(UNIT, 0).drop_nulls()
    unit = str(units.mode().min()) if len(units) else _measure(sample)
    stray = unit == "%" and 2 * len(units) < sample.str.contains("[1-9]").sum()
    return _NEVER if unit is None or stray else re.escape(unit)


def with_late_unit(notation: Notation, odd: pl.Series) -> Notation:
    """Take a currency from the `odd` cells of a column whose sample showed none."""
    priced = odd.filter(odd.str.contains(CURRENCY))
    return notation._replace(unit=_unit(priced)) if notation.unit == _NEVER else notation


def _own_mark(cells: pl.Series, unit: str) -> str | None:
    """Return the decimal mark that explains more of the cells, if either does."""
    text = as_lines(cells)
    if _WITH_COMMAS.fullmatch(text + "\n") and SURE_POINT.search(text.replace(",", ".")):
        return ","
    if "," not in text:
        if SURE_POINT.search(text):
            return "."
        if "." not in text:
            return None
    point, comma = (cells.str.contains(amount_pattern(NUMBER[m], unit)).sum() for m in ".,")
    return None if point == comma else "." if point > comma else ","


def _late_mark(table: Table, name: str, unit: str, usual: set[str], commas_likely: bool) -> str:
    """Settle a column whose sample fits both marks."""
    column = table.column(name)
    if not commas_likely and not column.str.contains(",", literal=True).any():
        return "."
    marked = column.str.contains("[.,]").fill_null(False)
    if not marked.any():
        return "."
    cells = column.filter(marked).str.strip_chars()
    if mark := _own_mark(cells, unit):
        return mark
    doubtful = cells.filter(cells.str.contains(amount_pattern(NUMBER["."], unit)))
    has_commas = doubtful.str.contains(",", literal=True).any()
    if doubtful.is_empty() or not (has_commas or commas_likely):
        return "."
    if len(usual) == 1:
        return min(usual)
    # Whatever writes 214 without decimals would not end a fraction in a zero.
    bare = column.filter(~marked).str.contains("[1-9][0-9]{2}").any()
    if bare and doubtful.str.contains("[.,][0-9]{2}0").any():
        return "." if has_commas else ","
    if has_commas and unit in (r"\$", "£"):
        return "."
    bad = column.str.strip_chars().is_in(doubtful.implode())
    cure = "Say whether the `decimal` mark is '.' or ','."
    raise table.bad_cell(name, bad, "can be read as two different numbers", cure)


def parse_usual_amounts(cells: pl.Expr, notation: Notation) -> pl.Expr:
    """Do as `parse_amounts` does in half the time, but make nulls of the rarer forms too."""
    valid = cells.str.contains(amount_pattern(NUMBER[notation.decimal], notation.unit))
    if notation.unit != _NEVER:
        unit = notation.unit.replace("\\", "")
        cells = cells.str.replace(unit, "", literal=True) if unit[1:] else cells
        cells = cells.str.strip_chars(" \u00a0" + ("" if unit[1:] else unit))
    digits = cells.str.replace_all("," if notation.decimal == "." else ".", "", literal=True)
    digits = digits if notation.decimal == "." else digits.str.replace(",", ".", literal=True)
    return pl.when(valid).then(digits.cast(pl.Float64, strict=False))


def parse_amounts(cells: pl.Expr, notation: Notation) -> pl.Expr:
    """Read text in any of the forms of an amount. What is no such amount becomes a null."""
    valid = cells.str.contains(amount_pattern(NUMBER[notation.decimal], notation.unit))
    if notation.unit != _NEVER:
        cells = cells.str.replace(notation.unit.replace("\\", ""), "", literal=True)
    negative = cells.str.contains("^[^0-9]*[-(\u2212]|-\\s*$")
    marks = [*GROUPING, "," if notation.decimal == "." else "."]
    digits = cells.str.strip_chars(f"-+()\u2212\t{GROUPING}").str.replace_many(
        [*marks, notation.decimal], [""] * len(marks) + ["."]
    )
    return pl.when(valid).then(digits.cast(pl.Float64, strict=False) * (1 - 2 * negative.cast(int)))
