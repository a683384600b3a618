"""`init`: starting centres in the data's own units."""

import os
import re
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.cluster.kmeans.request import SEEDINGS
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.read import as_table
from shoal.tables.table import Table
from shoal.tables.wording import counted, listed
from shoal.workflows.segments.learning import Prepared


class Start(NamedTuple):
    """A row for each centre. If `named`, its columns have the names of some of the data's."""

    table: Table
    named: bool


def _typed_centres(text: str) -> list[list[float]] | None:
    """Read "1,1;4,4" or "(1,1), (4,4)" as two centres, or return None if `text` is no such list."""
    rows = re.sub(r"\)[,; ]*\(", ";", text).strip("(); ").split(";")
    try:
        return [[float(cell) for cell in row.split(",")] for row in rows]
    except ValueError:
        return None


def read_start(init: Any, data: Table) -> Start | None:
    """Return the centres that `init` gives, or None if it leaves them to be found."""
    if init is None or (isinstance(init, str) and init in (*SEEDINGS, "build")):
        return None
    if isinstance(init, str):
        init = _typed_centres(init) or init
    if isinstance(init, list | tuple) and len({np.size(centre) for centre in init}) > 1:
        raise InputError("Each centre in `init` must have the same number of values.")
    if isinstance(init, str | os.PathLike) and not os.path.exists(init):  # noqa: PTH110 (never raises)
        raise InputError(
            f"`init` must be centres such as '1,1;4,4', a file of them, or one of "
            f"{', '.join(SEEDINGS)}. There is no file {os.fspath(init)!r}."
        )
    table = as_table(init)
    known = {name.casefold() for name in data.cells.columns}
    named = all(name.casefold() in known for name in table.cells.columns)
    made_up = table.cells.columns == [f"column_{n + 1}" for n in range(table.cells.width)]
    return Start(table, named and not made_up)


def start_centres(start: Start, prepared: Prepared, threads: Threads) -> Array:
    """Return the centres as rows of the prepared matrix."""
    table, roles = start.table, prepared.preparation.roles
    if not start.named:
        if table.cells.width != len(roles):
            cure = "Write two as '2;4'" if len(roles) == 1 else "Choose them with `columns`"
            raise InputError(
                f"Each centre in `init` has {counted(table.cells.width, 'value')}, but the columns "
                f"in use are {listed(list(roles))}. {cure}."
            )
        table = table._replace(cells=pl.DataFrame(dict(zip(roles, table.cells, strict=True))))
    columns = prepared.preparation.read(table)
    if any(isinstance(values, pl.Series) and values.has_nulls() for values in columns.values()):
        raise InputError("`init` has a gap. Give each centre a value in every column.")
    return prepared.preparation.matrix(table, columns, threads)


def rows_at(centres: Array, matrix: Array) -> Array:
    """Return the first row of `matrix` that lies on each centre, as a medoid must."""
    rows = []
    for number, centre in enumerate(centres):
        equal = np.isclose(matrix, centre, rtol=1e-7, atol=1e-12).all(axis=1)
        if not equal.any():
            raise InputError(
                f"A medoid is a row of the data, but centre {number + 1} of `init` is not one."
            )
        rows.append(equal.argmax())
    return np.array(rows)
