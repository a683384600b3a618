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
) -> list[Result]:
    """Return `use(span, table)` for blocks of `many`, where the table is shaped (few, span).

    The blocks do not depend on the threads.
    """
    blocks = spans(len(many), min(_MOST_DISTANCES // len(few), _MOST_ROWS))
    within = threads if len(blocks) == 1 else Threads(1)
    return threads.map(
        lambda span: use(span, frozen(distance_table(few, many[span], within, dtype))), blocks
    )
