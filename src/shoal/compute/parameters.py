"""The checks of a caller's arguments that clustering and mining have in common."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

from shoal.errors import InputError


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """Return `value`, which must be an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"`{name}` must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value`, which must be among `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"`{name}` must be one of {', '.join(choices)}, not {value!r}.")
    return value


def is_frame(value: Any) -> bool:
    """Say whether `value` is a table of named columns, of whichever library."""
    return hasattr(type(value), "columns")
