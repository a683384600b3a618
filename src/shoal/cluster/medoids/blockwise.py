"""Distances from many rows to a few, a block at a time, so that memory stays small."""

from collections.abc import Callable
from typing import TypeVar

from numpy.typing import DTypeLike

from shoal.compute.arrays import Array, frozen
from shoal.compute.blocks import spans
from shoal.compute.threads import Threads
from shoal.distance.objects import Objects
from shoal.distance.tables import distance_table

Result = TypeVar("Result")

_MOST_DISTANCES = 2_000_000
_MOST_ROWS = 8192


def map_tables(
    use: Callable[[slice, Array], Result],
    few: Objects,
    many: Objects,
    dtype: DTypeLike,
    threads: Threads,
    rows: Array | None = None,
) -> list[Result]:
    """Return `use(span, table)` for blocks of `many`, or of its `rows` if given.

    The table is shaped (few, span). The blocks do not depend on the threads.
    """
    n_rows = len(many if rows is None else rows)
    blocks = spans(n_rows, min(_MOST_DISTANCES // len(few), _MOST_ROWS))

    def measure(span: slice) -> Result:
        if len(blocks) == 1 and rows is None:
            return use(span, frozen(distance_table(few, many, threads, dtype)))
        block = many[span if rows is None else rows[span]]
        within = threads if len(blocks) == 1 else Threads(1)
        return use(span, frozen(distance_table(few, block, within, dtype)))

    return threads.map(measure, blocks)
