"""Contact sheets: a fair view of the pictures in each segment, within a fixed number of bytes."""

from base64 import b64encode
from typing import TypeAlias

import numpy as np

from shoal.compute.arrays import Array
from shoal.tables.wording import shortened
from shoal.workflows.segments.result import Segments

Sheet: TypeAlias = list[tuple[str, str]]
"""Each picture's name, and its `data:` address."""

_MOST_ON_A_SHEET = 20
_MOST_BYTES = 1_200_000
_LONGEST_NAME = 120


def _most_typical_first(found: Segments, number: int) -> Array:
    rows = np.flatnonzero(found.labels == number)
    members = found.matrix[rows]
    distances = np.linalg.norm(members - members.mean(axis=0), axis=1)
    distances[rows == found.portraits[number].typical_row] = -1
    return rows[np.argsort(distances, kind="stable")]


def _evenly(rows: Array, count: int) -> list[int]:
    return list(rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)])


def contact_sheets(found: Segments, k: int) -> list[Sheet]:
    """Return a sheet for each of the first `k` segments, which is empty if they are not pictures.

    Its pictures are evenly spaced from the most typical to the least, so that it flatters none.
    """
    if found.collection is None:
        return [[] for _ in range(k)]
    names, thumbnails = found.collection.table.cells.to_series(0), found.collection.thumbnails
    ranked = [_most_typical_first(found, number) for number in range(k)]
    for count in range(_MOST_ON_A_SHEET, 0, -1):
        chosen = [_evenly(rows, count) for rows in ranked]
        if sum(len(thumbnails[row]) for rows in chosen for row in rows) <= _MOST_BYTES:
            break

    def entry(row: int) -> tuple[str, str]:
        address = f"data:image/jpeg;base64,{b64encode(thumbnails[row]).decode()}"
        return shortened(names[int(row)], _LONGEST_NAME), address

    return [list(map(entry, rows)) for rows in chosen]
