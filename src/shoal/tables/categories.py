"""Columns to text: categories, identifiers, documents, and yes or no.

In a file, categories that differ only in case, outer spaces or Unicode form are one. All the work
is done on the distinct values, so a clean column costs one count.
"""

import re
from collections.abc import Sequence

import polars as pl

from shoal.errors import InputError
from shoal.tables.reading import Reading
from shoal.tables.spelling import EXPORTED_GAPS, without_gaps
from shoal.tables.table import Table
from shoal.tables.wording import counted, shortened, stray_word_cure, warn

TRUTH = {"true": True, "yes": True, "false": False, "no": False}

# No gap has a digit, so such cells need no count of their spellings.
_CODE = "^[{0}_-]*[0-9][0-9{0}_-]*$"
_CODES_IN_ONE_CASE = _CODE.format("A-Z"), _CODE.format("a-z")
_FIRST_CELLS = 5_000
_UNTIDY = r"[^ -~]|^ | $|\.0$"
_GAPS = (*EXPORTED_GAPS, "?", "-", "--", "\u2013", "\u2014")
_INVISIBLE = "\u200b\ufeff"
_FOLDS = {"ß": "ss", "ς": "\u03c3", "\u2019": "'"}


def spelling_keys(names: pl.Series) -> pl.Series:
    """Return text that is equal for names that differ only in case, outer spaces or Unicode form.

    Examples
    --------
    >>> spelling_keys(pl.Series(["Straße", " STRASSE"])).to_list()
    ['strasse', 'strasse']
    """
    return _stripped(names).str.normalize("NFKC").str.to_lowercase().str.replace_many(_FOLDS)


def composed(names: pl.Series) -> pl.Series:
    """Return names as a keyboard types them: accents joined to their letters, and plain spaces."""
    return names.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)


def _stripped(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().str.strip_chars(_INVISIBLE).str.strip_chars()


def read_text(table: Table, name: str) -> pl.Series:
    """Return a column of documents, with nulls for gaps."""
    text = as_text(table, name)
    if not table.is_file:
        return text
    text = text.str.strip_chars()
    return text.set(_is_gap(text, EXPORTED_GAPS, table.reading), None)


def read_ids(table: Table, name: str) -> pl.Series:
    """Return a column of identifiers, in which case counts, and so do leading zeros."""
    text = as_text(table, name)
    if not table.is_file:
        return text
    if not table.reading.missing and _all_match(text, _CODE.format("A-Za-z")):
        return text
    ids = _in_own_case(table, name, text)
    if table.is_text and (cut := ids.str.contains(r"^[0-9][.,][0-9]{1,5}E\+[0-9]{2}$")).any():
        cure = "Export the data again, with that column formatted as text."
        raise table.bad_cell(name, cut, "is an identifier that a spreadsheet has rounded", cure)
    return ids


def _all_match(cells: pl.Series, pattern: str) -> bool:
    if len(cells) and cells[0] is not None and not re.match(pattern, cells[0]):
        return False
    first, rest = cells.head(_FIRST_CELLS), cells.slice(_FIRST_CELLS)
    return all(some.is_empty() or some.str.contains(pattern).all() for some in (first, rest))


def read_categories(table: Table, name: str) -> pl.Series:
    """Return a column as text, with nulls for gaps. In a file, each category has one spelling."""
    text = as_text(table, name)
    if not table.is_file:
        return text
    if table.whole is None:
        return tidied(text, table.reading, f"in column {name!r}")
    if name in table.whole.spellings:
        return respelled(text, table.whole.spellings[name])
    # A part cannot tell which spelling is the commonest.
    return _in_own_case(table, name, text)


def _in_own_case(table: Table, name: str, text: pl.Series) -> pl.Series:
    if table.whole is None:
        return tidied(text, table.reading._replace(case_sensitive=True))
    return _bare(text, as_text(table.whole.sample, name).drop_nulls().unique(), table.reading)


def read_booleans(table: Table, name: str) -> pl.Series:
    """Return a column of true and false, or yes and no, as Boolean, with nulls for gaps."""
    column = table.column(name)
    if column.dtype == pl.Boolean:
        return column
    cells = without_gaps(as_text(table, name), table.reading.missing)
    known = TRUTH | {"1": True, "0": False}
    values = cells.str.to_lowercase().replace_strict(known, default=None, return_dtype=pl.Boolean)
    if (bad := values.is_null() & cells.is_not_null()).any():
        cure = stray_word_cure(cells.filter(bad)[0])
        raise table.bad_cell(name, bad, "is neither true nor false", cure)
    return values


def as_text(table: Table, name: str) -> pl.Series:
    """Return any column of scalars as text, with nothing tidied."""
    column = table.column(name)
    kind = column.dtype.base_type()
    if kind.is_nested() or kind in (pl.Object, pl.Binary, pl.Duration, pl.Extension):
        raise InputError(
            f"Column {name!r} of {table.name} holds {kind} values. "
            "Make them text, or leave the column out with `exclude`."
        )
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String) if table.is_file else column.cast(pl.String).replace("", None)


def tidied(cells: pl.Series, reading: Reading, where: str = "") -> pl.Series:
    """Strip a file's names, make nulls of gaps, and give variants their commonest spelling."""
    if not reading.missing and any(_all_match(cells, code) for code in _CODES_IN_ONE_CASE):
        return cells
    return respelled(cells, respellings(cells.alias("cell").value_counts(), reading, where))


def respellings(counts: pl.DataFrame, reading: Reading, where: str = "") -> pl.DataFrame:
    """Return the `old` and `new` text of all that `tidied` changes, given each cell's `count`."""
    counts = counts.drop_nulls() if counts.to_series().has_nulls() else counts
    cells = counts.to_series()
    if not reading.missing and _are_tidy(cells, reading):
        return pl.DataFrame({"old": cells.clear(), "new": cells.clear()})
    names = _bare(cells, cells, reading)
    if not reading.case_sensitive:
        names = _commonest(composed(names), counts["count"], where)
    return pl.DataFrame({"old": cells, "new": names}).filter(names.ne_missing(cells))


def _are_tidy(cells: pl.Series, reading: Reading) -> bool:
    """Say in a few steps that distinct cells need no change, as is usual."""
    if cells.str.contains(_UNTIDY).any() or cells.is_in(_GAPS).any():
        return False
    return reading.case_sensitive or cells.str.to_lowercase().n_unique() == len(cells)


def _bare(cells: pl.Series, usual: pl.Series, reading: Reading) -> pl.Series:
    """Strip cells and make nulls of gaps, as suits a column with the `usual` distinct values."""
    names = _stripped(cells)
    known = names if usual is cells else _stripped(usual)
    gaps = _gaps_among(known)
    names = names.set(_is_gap(names, gaps, reading), None)
    if (known.str.contains(r"^[0-9]+\.0$") | _is_gap(known, gaps, reading)).all():
        # This is what pandas makes of whole numbers that have a gap among them.
        return names.str.strip_suffix(".0")
    return names


def respelled(cells: pl.Series, changes: pl.DataFrame) -> pl.Series:
    """Apply `respellings`."""
    return cells.replace(changes["old"], changes["new"]) if changes.height else cells


def _is_gap(names: pl.Series, gaps: Sequence[str], reading: Reading) -> pl.Series:
    is_gap = names.is_in(gaps)
    if reading.missing:
        is_gap |= names.str.to_lowercase().is_in(reading.missing)
    return is_gap.fill_null(False)


def _gaps_among(names: pl.Series) -> list[str]:
    """NA is a place among codes such as EU and APAC, and a dash is a value beside a plus."""
    gaps = [gap for gap in _GAPS if gap != "-" or "+" not in names]
    others = names.filter(~names.is_in(gaps))
    are_codes = len(others) > 1 and others.str.contains("^[A-Z]{2,5}$").all()
    if are_codes and not others.str.to_lowercase().is_in(list(TRUTH)).all():
        gaps.remove("NA")
    return gaps


def _commonest(names: pl.Series, counts: pl.Series, where: str) -> pl.Series:
    keys = spelling_keys(names)
    if keys.n_unique() == names.n_unique():
        return names
    spellings = pl.DataFrame({"key": keys, "name": names, "count": counts}).drop_nulls()
    groups = (
        spellings.group_by("key", "name")
        .sum()
        .sort("count", "name", descending=True)
        .group_by("key", maintain_order=True)
        .agg("name")
    )
    several = groups["name"].filter(groups["name"].list.len() > 1)
    usual, other = (repr(shortened(name)) for name in several[0][:2])
    warn(
        f"Merged the spellings of {counted(len(several), 'name')} {where}, such as {other} with "
        f"{usual}. To keep them apart, give `case_sensitive=True`."
    )
    return keys.replace_strict(groups["key"], groups["name"].list.first(), default=None)
