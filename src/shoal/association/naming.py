"""Finding the items that a caller names."""

from bisect import bisect_left
from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.numbering import rows_at
from shoal.association.rows import MISSING
from shoal.association.vocabulary import Vocabulary, as_list, encode_column, encode_values
from shoal.compute.arrays import Array
from shoal.errors import InputError
from shoal.tables.categories import spelling_keys
from shoal.tables.wording import listed, printable, shortened

if TYPE_CHECKING:
    from shoal.association.collection import Collection

_MOST_COMPARED = 1000

# Python finds so many items before Polars has planned a search and woken its threads.
_FEW_WANTED = 16


class Naming(NamedTuple):
    """The attributes of `Baskets` that say how their items may be named."""

    vocabulary: Vocabulary
    any_case: bool
    item_of: dict[str, str]


def translate(given: Vocabulary, known: Vocabulary) -> Array:
    """Return the code that each of the `given` items has among the `known`, or `MISSING`.

    A number and its spelling are one item here, since files and commands hold ids as text.
    """
    wanted, labels = given.labels, known.labels
    if len(wanted) == 0 or len(labels) == 0:
        return np.full(len(wanted), MISSING, np.uint32)
    if wanted.dtype.is_numeric() and labels.dtype.is_float():
        wanted = wanted.cast(labels.dtype)
    if wanted.dtype.is_integer() and labels.dtype.is_integer():
        narrowed = wanted.cast(labels.dtype, strict=False)
        wanted = wanted if narrowed.has_nulls() else narrowed
    if wanted.dtype != labels.dtype:
        wanted, labels = wanted.cast(pl.String), labels.cast(pl.String)
        codes = wanted.replace_strict(labels, pl.Series(known.codes), default=MISSING)
        return codes.cast(pl.UInt32).to_numpy()
    places = np.minimum(_search_sorted(labels, wanted), len(labels) - 1).astype(np.uint32)
    return np.where((rows_at(labels, places) == wanted).to_numpy(), places, MISSING)


def _search_sorted(labels: pl.Series, wanted: pl.Series) -> Array:
    if len(wanted) <= _FEW_WANTED and (labels.dtype == pl.String or labels.dtype.is_integer()):
        return np.array([bisect_left(labels, item) for item in wanted.to_list()])
    return labels.search_sorted(wanted).to_numpy()


def codes_among(baskets: "Collection | Naming", given: Vocabulary) -> Array:
    """Do as `translate` does, but take names as `respelled` does."""
    codes = translate(given, baskets.vocabulary)
    if given.labels.dtype != pl.String or MISSING not in codes:
        return codes
    places, named = encode_column(respelled(baskets, given.labels))
    return translate(named, baskets.vocabulary).take(places)


def respelled(baskets: "Collection | Naming", names: pl.Series) -> pl.Series:
    """Return the item that each name stands for: it may be a code, or be in another case."""
    labels = baskets.vocabulary.labels
    if labels.dtype != pl.String or not (baskets.any_case or baskets.item_of):
        return names
    if names.is_in(labels.implode()).all():
        return names
    known = dict(zip(spelling_keys(labels), labels, strict=True)) if baskets.any_case else {}
    items = spelling_keys(names).replace_strict(
        baskets.item_of | known, default=None, return_dtype=pl.String
    )
    return names.zip_with(names.is_in(labels.implode()) | items.is_null(), items)


def codes_named(
    baskets: "Collection", parameter: str, items: Any, columns: bool = True
) -> list[int]:
    """Return the codes of `items`. With `columns`, a table's column stands for all its items."""
    names = as_list(items)
    places, given = encode_values(names)
    known = codes_among(baskets, given)
    codes: set[int] = set()
    for name, place in zip(names, places, strict=True):
        if place != MISSING and known[place] != MISSING:
            codes.add(int(known[place]))
            continue
        members = items_of_column(baskets, str(name))
        if members is None:
            hint = suggestion(baskets.vocabulary, name, baskets.columns)
            raise InputError(f"`{parameter}` names {name!r}, which is in no basket.{hint}")
        if not columns:
            raise InputError(
                f"`{parameter}` takes items, but {name!r} is a column. "
                f"Its items are: {listed(members)}."
            )
        codes.update(codes_named(baskets, parameter, members))
    return sorted(codes)


def items_of_column(baskets: "Collection", name: str) -> list[str] | None:
    """Return the items of a table's column, or else those that are spelled "name=value"."""
    spellings = {column.casefold(): column for column in baskets.columns}
    if column := (name if name in baskets.columns else spellings.get(name.casefold())):
        return baskets.columns[column]
    labels = baskets.vocabulary.labels.cast(pl.String)
    return (
        labels.filter(labels.str.to_lowercase().str.starts_with(f"{name.lower()}=")).to_list()
        or None
    )


def suggestion(vocabulary: Vocabulary, name: Any, others: Iterable[str] = ()) -> str:
    """Return a sentence that offers the names that are most like `name`, or nothing."""
    wanted = str(name).strip().casefold()
    labels = [*others, *map(str, _likeliest(vocabulary.labels, wanted))]
    spellings = {label.strip().casefold(): label for label in reversed(labels)}
    close = [wanted] if wanted in spellings else [key for key in spellings if wanted in key]
    close = sorted(close, key=len)[:3] or get_close_matches(wanted, spellings, n=3, cutoff=0.75)
    offers = " or ".join(repr(shortened(spellings[key])) for key in close)
    return f" Did you mean {offers}?" if close else ""


def _likeliest(labels: pl.Series, wanted: str) -> pl.Series:
    """Narrow many labels to some that hold all or half of `wanted`, as a slip leaves one half."""
    if len(labels) <= _MOST_COMPARED:
        return labels
    folded, half = labels.cast(pl.String).str.to_lowercase(), len(wanted) // 2
    parts = printable(wanted), printable(wanted[:half]), printable(wanted[half:])
    holders = (labels.filter(folded.str.contains(part, literal=True)) for part in parts)
    return pl.concat(own.head(_MOST_COMPARED) for own in holders)
