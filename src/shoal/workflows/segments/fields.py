"""Taking checked values out of JSON that anyone may have written."""

from collections.abc import Callable, Collection
from contextlib import suppress
from math import isnan
from typing import Any, TypeVar

import numpy as np

from shoal.compute.arrays import Array

Value = TypeVar("Value")

_GREATEST = 1e200
# Numbers in lists are multiplied together, and squared.
_GREATEST_IN_A_LIST = 1e150


class DamagedError(Exception):
    """A field is missing or wrong. The message says which."""


def _is_text(value: Any) -> bool:
    # JSON can spell half of a character, which no table can hold.
    return isinstance(value, str) and value.encode(errors="ignore").decode() == value


class Fields:
    """A JSON object, found at `place` in its file. Fields that nobody asks for are ignored."""

    def __init__(self, fields: Any, place: str = "") -> None:
        if not isinstance(fields, dict):
            raise DamagedError(f"{place.rstrip('.')} must be an object")
        self._fields, self._place = fields, place

    def wrong(self, key: str, wanted: str) -> DamagedError:
        """Make the error for a field that is not as `wanted`."""
        return DamagedError(f"{self._place}{key} must be {wanted}")

    def _field(self, key: str) -> Any:
        if key not in self._fields:
            raise DamagedError(f"{self._place}{key} is missing")
        return self._fields[key]

    def checked(self, key: str, is_right: Callable[[Any], bool], wanted: str) -> Any:
        """Return a field that `is_right`."""
        if not is_right(value := self._field(key)):
            raise self.wrong(key, wanted)
        return value

    def optional(self, read: Callable[[str], Value], key: str) -> Value | None:
        """Return None for a field that is null, and else `read` it."""
        return None if self._field(key) is None else read(key)

    def text(self, key: str) -> str:
        return str(self.checked(key, _is_text, "text"))

    def choice(self, key: str, choices: Collection[str]) -> str:
        if isinstance(value := self._field(key), str) and value in choices:
            return value
        raise self.wrong(key, f"one of {', '.join(choices)}")

    def texts(self, key: str, least: int = 1) -> list[str]:
        def is_right(value: Any) -> bool:
            is_list = isinstance(value, list) and all(map(_is_text, value))
            return is_list and least <= len(value) == len(set(value))

        return list(self.checked(key, is_right, "a list of different texts"))

    def count(self, key: str) -> int:
        wanted = "a whole number above 0"
        return int(
            self.checked(key, lambda value: type(value) is int and 0 < value < 2**31, wanted)
        )

    def number(self, key: str, least: float = -_GREATEST, most: float = _GREATEST) -> float:
        if type(value := self._field(key)) in (int, float) and least <= value <= most:
            return float(value)
        raise self.wrong(key, f"a number from {least:g} to {most:g}")

    def positive(self, key: str) -> float:
        return self.number(key, least=1 / _GREATEST)

    def few(self, key: str, length: int, *, gaps: bool = False) -> list[Any]:
        """Return what `numbers` would, as a list. For each of many columns, that is far quicker."""
        values = self._field(key)
        is_plain = (
            type(values) is list and len(values) == length and {*map(type, values)} == {float}
        )
        if is_plain and sum(map(abs, values)) <= _GREATEST_IN_A_LIST:
            return list(values)
        return [None if isnan(it) else it for it in self.numbers(key, length, gaps=gaps).tolist()]

    def numbers(self, key: str, *shape: int | None, gaps: bool = False) -> Array:
        """Return nested lists of numbers. None in `shape` is any length, and a gap is NaN."""
        cells = np.array(self._field(key), object)
        fits = cells.ndim == len(shape) and all(
            size in (None, found) for size, found in zip(shape, cells.shape, strict=True)
        )
        kinds = {int, float, type(None)} if gaps else {int, float}
        if fits and cells.size and set(map(type, cells.ravel().tolist())) <= kinds:
            with suppress(OverflowError):
                numbers = cells.astype(np.float64)
                greatest = (np.fmax if gaps else np.maximum).reduce(
                    np.abs(numbers), None, initial=0
                )
                if greatest <= _GREATEST_IN_A_LIST:
                    return numbers
        sizes = " by ".join("some" if size is None else f"{size:,}" for size in shape)
        raise self.wrong(key, f"{sizes} finite numbers")

    def object(self, key: str) -> "Fields":
        return Fields(self._field(key), f"{self._place}{key}.")

    def objects(self, key: str) -> list["Fields"]:
        wanted = "a list of objects"
        listed = self.checked(key, lambda value: isinstance(value, list) and bool(value), wanted)
        return [Fields(item, f"{self._place}{key}[{n}].") for n, item in enumerate(listed)]
