"""How interesting a rule is. Each measure is a function of four counts.

Of `n` baskets, `x` hold the antecedent, `y` the consequent and `both` the two. Products of counts
are exact 64-bit integers, so most measures are a single rounded division.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.rules.fisher import fisher_tail
from shoal.association.vocabulary import as_list
from shoal.compute.arrays import Array
from shoal.compute.kernel import inline
from shoal.compute.threads import Threads
from shoal.errors import InputError

_RULES_PER_SLICE = 1 << 17


class Measures(NamedTuple):
    """The numeric columns of every table of rules."""

    count: Array  # type: ignore[assignment]
    support: Array
    confidence: Array
    lift: Array
    leverage: Array


@inline
def lift(n: int, both: Any, x: Any, y: Any) -> Any:
    """Return the confidence as a multiple of the consequent's support."""
    return (both * n) / (x * y)


@inline
def _excess(n: int, both: Any, x: Any, y: Any) -> Any:
    return both * n - x * y


@inline
def ratios(n: int, both: Any, x: Any, y: Any) -> tuple[Any, Any, Any, Any]:
    """Return the support, confidence, lift and leverage of one rule, or of arrays of them."""
    return both / n, both / x, lift(n, both, x, y), _excess(n, both, x, y) / (n * n)


def _phi(n: int, both: Array, x: Array, y: Array) -> Any:
    return _excess(n, both, x, y) / np.sqrt(1.0 * (x * (n - x)) * (y * (n - y)))


def _zhang(n: int, both: Array, x: Array, y: Array) -> Any:
    return _excess(n, both, x, y) / np.maximum(both * (n - x), x * (y - both))


EXTRA: dict[str, Callable[[int, Array, Array, Array], Any]] = {
    "antecedent_count": lambda n, both, x, y: x,
    "consequent_count": lambda n, both, x, y: y,
    "conviction": lambda n, both, x, y: (x * (n - y)) / (n * (x - both)),
    "jaccard": lambda n, both, x, y: both / (x + y - both),
    "cosine": lambda n, both, x, y: both / np.sqrt(x * y),
    "kulczynski": lambda n, both, x, y: (both * (x + y)) / (2 * x * y),
    "certainty": lambda n, both, x, y: _excess(n, both, x, y) / (x * (n - y)),
    "phi": _phi,
    "chi_squared": lambda n, both, x, y: n * _phi(n, both, x, y) ** 2,
    "odds_ratio": lambda n, both, x, y: (both * (n - x - y + both)) / ((x - both) * (y - both)),
    "zhang": _zhang,
    "p_value": fisher_tail,
}


def measure_names(measures: str | Iterable[str] | None) -> list[str]:
    """Check what was given as `measures`, and return the columns that are to be added."""
    if measures is None:
        return []
    given = as_list(measures)
    for name in given:
        if name not in (*Measures._fields, *EXTRA, "all"):
            raise InputError(
                f"`measures` must be 'all' or names from {', '.join(EXTRA)}, not {name!r}."
            )
    return list(EXTRA) if "all" in given else [name for name in given if name in EXTRA]


def with_measures(rules: pl.DataFrame, n: int, names: list[str], threads: Threads) -> pl.DataFrame:
    """Add the named columns that a table of rules lacks. Where one is 0 / 0, it is null."""
    names = [name for name in dict.fromkeys(names) if name not in rules.columns]
    if not names:
        return rules

    def measure(start: int) -> pl.DataFrame:
        part = rules[start : start + _RULES_PER_SLICE]
        both, confidence, lifts = (part[c].to_numpy() for c in ("count", "confidence", "lift"))
        # A count has 31 bits and a quotient 53, so rounding gives the sides' counts back exactly.
        x, y = (np.rint(c).astype(np.int64) for c in (both / confidence, n * confidence / lifts))
        with np.errstate(divide="ignore", invalid="ignore"):
            columns = {name: EXTRA[name](n, both, x, y) for name in names}
        return pl.DataFrame(columns, nan_to_null=True)

    starts = range(0, max(rules.height, 1), _RULES_PER_SLICE)
    return rules.hstack(pl.concat(threads.map(measure, starts)))
