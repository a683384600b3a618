"""Whatever a caller gives as lists of items: encoded, or else refused with the way to give it."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from shoal.association.frames import encode_list_column, list_column
from shoal.association.python_lists import encode_lists
from shoal.association.vocabulary import Encoded
from shoal.compute.parameters import is_frame
from shoal.errors import InputError


def encode_any_lists(baskets: Any) -> Encoded:
    """Encode an iterable of baskets, or a column with one in each row."""
    if cure := _other_door(baskets):
        raise InputError(f"Expected lists of items, but got {cure}")
    column = list_column(baskets)
    return encode_lists(baskets) if column is None else encode_list_column(column)


def _other_door(value: Any) -> str | None:
    """Say what `value` is and what to do with it, if to iterate over it would give nonsense."""
    if isinstance(value, str | bytes | os.PathLike):
        return "text or a path. To read a file, use Baskets.read."
    if is_frame(value):
        return (
            "a table. Use Baskets.from_long for order lines, Baskets.from_onehot for a column per "
            "item, Baskets.from_table for attributes, or pass the one column that holds lists."
        )
    if hasattr(value, "tocsr") or _looks_onehot(value):
        return "a one-hot matrix. Use Baskets.from_onehot."
    if isinstance(value, Mapping):
        return "a mapping. If its values are the baskets, pass .values()."
    if not isinstance(value, Iterable):
        return f"{type(value).__name__}. Pass baskets such as [['bread', 'milk'], ['tea']]."
    return None


def _looks_onehot(value: Any) -> bool:
    if not isinstance(value, np.ndarray) or value.ndim != 2 or value.dtype.kind not in "biuf":
        return False
    return not ((value < 0) | (value > 1)).any()
