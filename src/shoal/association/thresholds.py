"""Checking the miners' parameters, and turning a support into a count.

A threshold is never multiplied by a count: 0.28 * 25 is just over 7. It is compared with one
correctly rounded quotient of whole counts, the very number that the result shows. A ratio that
equals the threshold, as 7 / 25 does 0.28 and 5 / 6 does `5 / 6`, rounds to the same float, and
so it passes.
"""

import math
from bisect import bisect_left
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from shoal.compute import parameters
from shoal.compute.memory import require_memory
from shoal.errors import InputError, TooLargeError

DEFAULT_MAX_RESULTS = 20_000_000

# Polars numbers its rows, and the items in a column of lists, with 32 bits.
_MOST_ROWS = MOST_CELLS = 2**32 - 2


class Limits(NamedTuple):
    """What a search for itemsets must find, and when it must give up."""

    min_count: int
    max_len: int
    max_results: int


def check_room(n_cells: int, n_bytes: int) -> None:
    """Refuse to write a result with too many items in all its lists, or too many bytes."""
    cure = "Raise `min_support` or `min_count`, or lower `max_len`."
    if n_cells > MOST_CELLS:
        raise TooLargeError(
            f"The result would list {n_cells:,} items, and the limit is {MOST_CELLS:,}. {cure}"
        )
    require_memory(n_bytes, "The result", cure)


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """Do as `parameters.whole_number` does, but take a float such as 1e6 too."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return parameters.whole_number(name, value, least)


def optional_limit(name: str, value: Any, least: int = 1) -> int:
    """Do as `whole_number` does, but take None for a limit that is never reached."""
    return _MOST_ROWS if value is None else min(whole_number(name, value, least), _MOST_ROWS)


def ratio(name: str, value: Any, most: float = math.inf) -> float:
    """Return `value` as a float from 0 to `most`, or raise an error about the parameter `name`."""
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        # A float32 stands for the decimal that it prints as, not for its nearest float64.
        number = float(str(value) if isinstance(value, np.floating) else value)
        if 0 <= number <= most:
            return number
    allowed = "of at least 0" if most == math.inf else f"from 0 to {most:g}"
    raise InputError(f"`{name}` must be a number {allowed}, not {value!r}.")


def no_threshold(other_cure: str = "") -> InputError:
    """Return the error for a miner that was given no support."""
    return InputError(
        "Say how common a set of items must be: give `min_support`, a share of the baskets such as "
        f"0.01, or `min_count`, a number of baskets. {other_cure}For rules with no threshold to "
        "choose, use discover_rules, or the command shoal rules."
    )


def least_count(n_baskets: int, min_support: Any, min_count: Any) -> int:
    """Return the number of baskets that an itemset must be in."""
    if min_support is not None and min_count is not None:
        raise InputError("Give either `min_support` or `min_count`, not both.")
    if min_count is not None:
        return min(whole_number("min_count", min_count), n_baskets + 1)
    if min_support is None:
        raise no_threshold()
    if isinstance(min_support, Real) and not 0 < float(min_support) <= 1:
        raise InputError(
            f"`min_support` is a share of the baskets, above 0 and at most 1, not {min_support!r}. "
            "For 5% give 0.05, and for a number of baskets give `min_count`."
        )
    share = ratio("min_support", min_support, 1)
    return 1 + bisect_left(range(1, n_baskets + 1), share, key=lambda count: count / n_baskets)
