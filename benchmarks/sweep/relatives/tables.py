"""The tables that each call of this area meets, and the checks that several share."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from benchmarks.harness import WrongAnswerError
from benchmarks.sweep.inputs import HOLDERS, documents, groups, in_order, repeated
from shoal.compute.arrays import Array

COLUMNS, K = 8, 12


class Table(NamedTuple):
    """Rows that are made when first asked for, and how many clusters to find in them."""

    name: str
    rows: Callable[[], Any]
    n_rows: int
    k: int = K

    @property
    def is_sparse(self) -> bool:
        return self.name.startswith("sparse")


def plain(n_rows: int, n_columns: int = COLUMNS, k: int = K, holder: str = "float64") -> Table:
    """Return dense groups, in one of the `HOLDERS`."""
    rows = cache(lambda: HOLDERS[holder](groups(n_rows, n_columns)))
    return Table(f"{holder}, {n_rows:,} x {n_columns:,}, k={k:,}", rows, n_rows, k)


def sizes(usual: int) -> list[Table]:
    """Return a small table, a `usual` one and one ten times that."""
    return [plain(150, 4, 3), plain(usual), plain(10 * usual)]


def every_kind(usual: int) -> Iterator[Table]:
    """Yield the three `sizes`, then every other holder and the awkward shapes."""
    yield from sizes(usual)
    yield from (plain(usual, holder=holder) for holder in HOLDERS if holder != "float64")
    yield from (plain(usual, k=2), plain(usual, 1), plain(300, 10_000, 4))
    for name, change in ("sorted", in_order), ("many duplicates", repeated):
        rows = cache(lambda change=change: change(groups(usual, COLUMNS)))
        yield Table(f"{name}, {usual:,} x {COLUMNS}, k={K}", rows, usual)
    yield Table(f"sparse, {usual:,} x 2,000, k={K}", lambda: documents(usual, 2000), usual)


def dense(rows: Any) -> Array:
    """Return rows of any kind as an array, for a peer that takes nothing else."""
    return rows.toarray() if sparse.issparse(rows) else np.asarray(rows)


def agree(tolerance: float) -> Callable[[dict[str, list[Any]]], str]:
    """Return a check that every peer has our numbers, to within a share of the greatest."""

    def check(results: dict[str, list[Any]]) -> str:
        ours, *others = (np.asarray(turns[0], float) for turns in results.values())
        gap = max(np.abs(ours - theirs).max() / (np.abs(theirs).max() or 1) for theirs in others)
        if not gap <= tolerance:
            raise WrongAnswerError(f"{gap:.1e} from a peer's")
        return f"within {gap:.0e}"

    return check


def no_greater(loss: str, slack: float) -> Callable[[dict[str, list[float]]], str]:
    """Return a check that our median `loss` is at most a share `slack` above the best peer's."""

    def check(results: dict[str, list[float]]) -> str:
        ours, *others = (np.median(turns) for turns in results.values())
        excess = ours / min(others) - 1
        if not excess <= slack:
            raise WrongAnswerError(f"{loss} is {excess:+.2%}")
        return f"{loss} {excess:+.2%}"

    return check
