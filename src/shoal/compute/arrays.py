"""Array types, and the one form in which a caller's array enters a kernel."""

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
    view: Array = np.require(array, dtype, ["C", "A", "E"]).view()
    view.flags.writeable = False
    return view


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return zeros that start on a cache line, so that no vector load straddles two."""
    kind = np.dtype(dtype)
    size = kind.itemsize
    for length in shape:
        size *= length
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, kind, raw, -raw.__array_interface__["data"][0] % CACHE_LINE)


def round_up(count: int, multiple: int) -> int:
    """Return the least multiple of `multiple` that is at least `count`."""
    return -(-count // multiple) * multiple
