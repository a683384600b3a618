"""From arrays of cells and numbers to the frame of a result."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from shoal.association.vocabulary import Vocabulary
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads

Block = TypeVar("Block")

# So many rows are copied end to end sooner than Polars makes a frame of each block.
_FEW_ROWS = 30_000


def frame_of(columns: dict[str, pl.Series | Array]) -> pl.DataFrame:
    """Do as `pl.DataFrame` does, which would copy the names of each Enum to ask for its type."""
    first, *others = (
        own.alias(name) if isinstance(own, pl.Series) else pl.Series(name, own)
        for name, own in columns.items()
    )
    return first.to_frame().hstack(others, in_place=True)


def stacked_frame(
    vocabulary: Vocabulary,
    blocks: Sequence[Block],
    columns_of: Callable[[Block], dict[str, Array]],
    n_rows: int,
    threads: Threads,
) -> pl.DataFrame:
    """Put blocks of columns one below another. A matrix of cells is a column of lists."""

    def column(parts: list[Array]) -> pl.Series | Array:
        if parts[0].ndim == 2:
            return vocabulary.lists(*parts)
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def frame(some: Sequence[Block]) -> pl.DataFrame:
        tables = list(map(columns_of, some))
        return frame_of({name: column([own[name] for own in tables]) for name in tables[0]})

    if n_rows <= _FEW_ROWS:
        return frame(blocks)
    return pl.concat(threads.map(frame, [[block] for block in blocks]))
