"""What stands around the baskets of a text: titles and headings above, and ids before each.

The `lines` here have each record's `line`, its `cells`, and those that are filled as its `basket`.
"""

import re
from collections.abc import Sequence
from itertools import zip_longest

import polars as pl

from shoal.errors import InputError
from shoal.tables.records import Text
from shoal.tables.spelling import is_missing
from shoal.tables.wording import shortened

_MOST_TITLE_LINES = 10
_FEWEST_BASKETS = 4
_SAMPLE_LINES = 1_000

# Where fewer baskets than one in so many are a lone item that no other has, a first one is odd.
_RARELY_ALONE = 20

_ITEM_COLUMN = re.compile(
    r"(?:item|product|basket|transaction|column)(?:s|\(s\))?[ _]?\d*|[vx]\d+", re.IGNORECASE
)
_ID_COLUMN = re.compile(
    r"t?id|(?:order|invoice|transaction|basket|receipt)[ _]?(?:id|no|number)?|item\(s\)|date|",
    re.IGNORECASE,
)
_DATE = r"^[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}\b"


def are_labelled(lines: pl.DataFrame) -> bool:
    """Say whether lines start with dates, or with many values that stand nowhere else."""
    baskets = lines["basket"][1:_SAMPLE_LINES]
    if len(baskets) < _RARELY_ALONE:
        return False
    firsts, others = baskets.list.first(), baskets.list.slice(1).explode(empty_as_null=False)
    if len(others) < len(firsts) or firsts.is_in(others.implode()).any():
        return False
    are_many = 2 * firsts.n_unique() > len(firsts) and 2 * others.n_unique() < len(others)
    return are_many or firsts.str.contains(_DATE).all()


def starts_with_names(lines: pl.DataFrame, baskets: pl.Series) -> bool:
    """Recognise a heading, or a line of full length whose items alone are never seen again."""
    if is_heading(lines["cells"][0].to_list()):
        return _stand_alone(baskets, 1)
    if len(baskets) < _RARELY_ALONE or not 1 < len(baskets[0]) == baskets[1:].list.len().max():
        return False
    once = baskets[1:].explode().is_unique().sum()
    return _stand_alone(baskets, 1) and once * _RARELY_ALONE < len(baskets)


def heads_own_columns(lines: pl.DataFrame, n_ids: int) -> bool:
    """Recognise a line of all the items, each above a column that holds that item or a gap."""
    names, *rows = lines["cells"].head(_SAMPLE_LINES).list.slice(n_ids).to_list()
    has_holes = False
    for row in rows:
        pairs = list(zip_longest(names, row, fillvalue=""))
        if any(cell != name and not is_missing(cell) for name, cell in pairs):
            return False
        present = [cell == name for name, cell in pairs if name]
        has_holes |= present != sorted(present, reverse=True)
    return has_holes


def is_heading(cells: Sequence[str]) -> bool:
    """Recognise "Item 1, Item 2", with or without an id before them, and pandas's "0, 1, 2"."""
    names = [cell.strip() for cell in cells if cell.strip()]
    if len(names) > 2 and names == list(map(str, range(len(names)))):
        return True
    items = [name for name in cells[count_id_columns(cells) :] if name.strip()]
    return bool(items) and all(_ITEM_COLUMN.fullmatch(name.strip()) for name in items)


def count_id_columns(names: Sequence[str]) -> int:
    """Count the columns that a heading puts before those of the items."""
    named = [place for place, name in enumerate(names) if name.strip()]
    others = (place for place in named if not _ID_COLUMN.fullmatch(names[place].strip()))
    return next(others, 0)


def _stand_alone(baskets: pl.Series, first: int) -> bool:
    """Say whether others follow the `first` baskets, and none of them has any of their items."""
    items = baskets[:first].explode()
    return len(baskets) > first and not baskets[first:].explode().is_in(items.implode()).any()


def count_titles(lines: pl.DataFrame, text: Text) -> int:
    """Count the lines set off by the only blank one, or a first that is unlike the rest."""
    baskets = lines["basket"]
    if len(baskets) <= _FEWEST_BASKETS or is_heading(baskets[0].to_list()):
        return 0
    after_blank = (lines["line"].diff() > 1).arg_true()
    if len(after_blank) == 1 and after_blank[0] <= min(_MOST_TITLE_LINES, len(baskets) // 4):
        return after_blank[0] if _stand_alone(baskets, after_blank[0]) else 0
    title, items = " ".join(baskets[0]), baskets[1:_SAMPLE_LINES].explode()
    if items.str.contains("^[0-9]+$").all():
        return int(re.search(r"[^\W\d]", title) is not None)
    if len(baskets[0]) > 1 or not _stand_alone(baskets, 1):
        return 0
    capitals = items.str.contains(r"^\p{Lu}").sum()
    if title.endswith(":") or (title[0].isupper() and capitals * _RARELY_ALONE <= len(items)):
        return 1
    every = baskets.explode()
    once = every.filter(every.is_unique()).implode()
    alone = baskets.filter(baskets.list.len() == 1).explode().is_in(once).sum()
    if alone * _RARELY_ALONE <= len(baskets):
        raise InputError(
            f"{text.place(lines['line'][0])}: cannot tell whether {shortened(title)!r}, which is "
            "on no other line, is a title or a basket. Give `header=True` to skip it, or "
            "`header=False` to keep it."
        )
    return 0


def are_numbered(baskets: pl.Series) -> bool:
    """Say whether the lines start with T1, T2, T3, or 1, 2, 3, before items that are not so."""
    if len(baskets) < _FEWEST_BASKETS:
        return False
    shape = baskets[0][0].rstrip("0123456789")
    if len(baskets) > _SAMPLE_LINES and not are_numbered(baskets[:_SAMPLE_LINES]):
        return False
    firsts = baskets.list.first()
    steps = firsts.str.strip_prefix(shape).cast(pl.Int64, strict=False).diff()[1:]
    if not (firsts.str.starts_with(shape).all() and steps[0] and steps.eq_missing(steps[0]).all()):
        return False
    others = baskets.list.slice(1).explode(empty_as_null=False)
    return others.n_unique() > 1 and not (others.str.strip_chars_end("0123456789") == shape).any()
