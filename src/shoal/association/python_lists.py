"""Python lists of items to rows of codes.

On most data this takes longer than the mining, so lists and tuples of plain integers or strings
are read by a kernel. Anything else takes the same steps through a dictionary.
"""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from shoal.association.numbering import hash_tables
from shoal.association.rows import Rows
from shoal.association.vocabulary import (
    Encoded,
    as_column,
    encode_distinct,
    encode_values,
    is_missing,
)
from shoal.compute.arrays import Array
from shoal.compute.hashing import home_slot, next_slot
from shoal.compute.kernel import inline, kernel
from shoal.compute.objects import (
    append,
    clear_error,
    compare_strings,
    hold_interpreter,
    integer_value,
    length_of,
    list_item,
    release_interpreter,
    string_hash,
    tuple_item,
    type_of,
)
from shoal.compute.vector_moves import prefetch_address
from shoal.errors import InputError
from shoal.tables.wording import shortened

_DONE, _TABLE_FULL, _NOT_PLAIN = range(3)

_COLLECTIONS = (list, tuple, set, frozenset)

_AHEAD = 16
_TEXT_OFFSET = sys.getsizeof("")


class _Types(NamedTuple):
    """The addresses of the types whose methods are known to run no Python code."""

    list: int
    tuple: int
    integer: int
    string: int


_TYPES = _Types(id(list), id(tuple), id(int), id(str))


class _Seen(NamedTuple):
    """A hash table of the distinct items. A slot holds a code plus one, or 0 if it is free.

    The other arrays go by code. An integer is its own key, and a string's key is its hash.
    """

    slots: Array
    keys: Array
    addresses: Array


def encode_lists(iterable: Iterable[Any]) -> Encoded:
    """Encode an iterable of iterables of items."""
    baskets = list(iterable)
    starts = np.zeros(len(baskets) + 1, np.int64)
    # Without a GIL, another thread could free an item while the kernel looks at it.
    guarded = getattr(sys, "_is_gil_enabled", lambda: True)()
    if guarded and _measure(id(baskets), _TYPES, starts):
        return _encoded(baskets, starts, starts)
    # One long list spares the garbage collector a visit to a new one for each basket.
    items: list[Any] = []
    ends = [0]
    for number, basket in enumerate(baskets):
        items.extend(basket if isinstance(basket, _COLLECTIONS) else _items_of(basket, number))
        ends.append(len(items))
    return _encoded([items], np.array([0, len(items)]), np.array(ends))


def _encoded(lists: list[Any], bounds: Array, starts: Array) -> Encoded:
    """Encode plain `lists` that lie between `bounds`, as baskets that lie between `starts`."""
    cells = Rows(bounds, np.empty(bounds[-1], np.uint32))
    if distinct := _number_plain_items(lists, cells):
        return Encoded(Rows(starts, cells.codes), *encode_distinct(as_column(distinct)))
    return Encoded(Rows(starts, cells.codes), *encode_values(_number_any_items(lists, cells)))


def _items_of(basket: Any, number: int) -> Any:
    if isinstance(basket, np.ndarray) and basket.ndim == 1:
        return basket.tolist()
    if isinstance(basket, Iterable) and not isinstance(basket, str | bytes | Mapping):
        return basket
    if is_missing(basket):
        return ()
    cure = " Split each line into its items first." if isinstance(basket, str) else ""
    raise InputError(
        f"Each basket must be a list of items, as in [['bread', 'milk'], ['tea']], but the one at "
        f"index {number} is {shortened(repr(basket))}.{cure}"
    )


def _number_any_items(baskets: list[Any], rows: Rows) -> list[Any]:
    """Fill in `rows.codes`, and return the item that each code stands for."""
    codes: dict[Any, int] = defaultdict(count().__next__)
    try:
        numbered = map(codes.__getitem__, chain.from_iterable(baskets))
        rows.codes[:] = np.fromiter(numbered, np.uint32, len(rows.codes))
    except TypeError as error:
        raise InputError(
            f"Items must be text or integers ({error}). Is there one level of lists too many?"
        ) from error
    return list(codes)


def _number_plain_items(baskets: list[Any], rows: Rows) -> list[Any] | None:
    """Do as `_number_any_items` does, or return None unless all are int64 or all are str."""
    for room, slots in hash_tables(len(rows.codes)):
        seen = _Seen(slots, np.empty(room, np.int64), np.empty(room, np.int64))
        distinct: list[Any] = []
        if (outcome := _number(id(baskets), _TYPES, seen, rows, id(distinct))) != _TABLE_FULL:
            break
    return distinct if outcome == _DONE else None


@kernel
def _measure(baskets: int, types: _Types, starts: Array) -> bool:
    """Fill in `starts`, and say whether every basket is a plain list or tuple."""
    held = hold_interpreter()
    plain = True
    for row in range(len(starts) - 1):
        basket = list_item(baskets, row)
        if type_of(basket) != types.list and type_of(basket) != types.tuple:
            plain = False
            break
        starts[row + 1] = starts[row] + length_of(basket)
    release_interpreter(held)
    return plain


@kernel
def _number(baskets: int, types: _Types, seen: _Seen, rows: Rows, distinct: int) -> int:
    """Write each item's code, and append each new item to the list `distinct`."""
    held = hold_interpreter()
    outcome = _number_while_held(baskets, types, seen, rows, distinct)
    failed = clear_error()
    release_interpreter(held)
    return _NOT_PLAIN if failed else outcome


@inline
def _number_while_held(baskets: int, types: _Types, seen: _Seen, rows: Rows, distinct: int) -> int:
    n_seen = kind = 0
    for row in range(len(rows.starts) - 1):
        basket = list_item(baskets, row)
        codes = rows.codes[rows.starts[row] : rows.starts[row + 1]]
        if length_of(basket) != len(codes):
            return _NOT_PLAIN
        if row + 3 < len(rows.starts):
            prefetch_address(list_item(baskets, row + 2))
            _prefetch_items(list_item(baskets, row + 1), types, 0)
        for index in range(len(codes)):
            if index % _AHEAD == 0 and index + _AHEAD < len(codes):
                _prefetch_items(basket, types, index + _AHEAD)
            item = _item(basket, types, index)
            kind = kind or type_of(item)
            is_text = kind == types.string
            if type_of(item) != kind or not (is_text or kind == types.integer):
                return _NOT_PLAIN
            key = string_hash(item) if is_text else integer_value(item)
            slot = _find(seen, item, key, is_text)
            if seen.slots[slot] == 0:
                if n_seen == len(seen.keys):
                    return _TABLE_FULL
                append(distinct, item)
                seen.keys[n_seen] = key
                seen.addresses[n_seen] = item
                n_seen += 1
                seen.slots[slot] = n_seen
            codes[index] = np.uint32(seen.slots[slot] - 1)
    return _DONE


@inline
def _item(basket: int, types: _Types, index: int) -> Any:
    return list_item(basket, index) if type_of(basket) == types.list else tuple_item(basket, index)


@inline
def _prefetch_items(basket: int, types: _Types, first: int) -> None:
    """Start to fetch some items, which may lie anywhere in memory, and the text of short ones."""
    for index in range(first, min(length_of(basket), first + _AHEAD)):
        item = _item(basket, types, index)
        prefetch_address(item)
        prefetch_address(item + _TEXT_OFFSET)


@inline
def _find(seen: _Seen, item: int, key: int, is_text: bool) -> Any:
    """Return the slot that holds `item`, or else the free one where it belongs."""
    slot = home_slot(key, len(seen.slots))
    while seen.slots[slot] != 0:
        code = np.uint32(seen.slots[slot] - 1)
        if seen.keys[code] == key and not (is_text and compare_strings(seen.addresses[code], item)):
            break
        slot = next_slot(slot, len(seen.slots))
    return slot
