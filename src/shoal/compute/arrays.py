"""Array types, and the one form in which a caller's array enters a kernel."""

from ctypes import addressof, c_char
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]

CACHE_LINE = 64


def frozen(array: Any, dtype: DTypeLike | None = None) -> Array:
    """Return a read-only, C-ordered view of `array`, copying only if its layout demands it.

    Numba compiles a kernel again for each layout and for read-only arrays. Inputs that all pass
    through here share one compilation, and no kernel can write to them.
    """
    array = np.asarray(array, dtype, "C")
    view: Array = array.view() if array.flags.aligned else array.copy()
    view.setflags(write=False)
    return view


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return zeros that start on a cache line, so that no vector load straddles two."""
    kind = np.dtype(dtype)
    raw = np.zeros(prod(shape) * kind.itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, kind, raw, -addressof(c_char.from_buffer(raw.data)) % CACHE_LINE)


def round_up(count: int, multiple: int) -> int:
    """Return the least multiple of `multiple` that is at least `count`."""
    return -(-count // multiple) * multiple
