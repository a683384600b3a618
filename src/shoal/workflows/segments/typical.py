"""The row that best stands for each segment, among all the rows or among those of a part."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.cluster.checks import checked_points
from shoal.cluster.kmeans.tally import Moments, Tally
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.assigned import assigned_costs
from shoal.distance.points import Points
from shoal.tables.categories import read_text
from shoal.tables.wording import shortened
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.profiles import original_values

_LONGEST_DOCUMENT = 300


class Example(NamedTuple):
    """A row, by its number, with its identifier, its values and the start of its document."""

    row: int
    name: str | None
    values: dict[str, Any]
    document: str | None
    remoteness: tuple[int, float] = (0, 0.0)
    """Its gaps, and then its distance from the mean. The least is the most typical."""


def examples_at(prepared: Prepared, rows: Array) -> list[Example]:
    """Describe certain rows."""
    table, values = prepared.table, original_values(prepared, rows)
    names: list[str | None] = [None] * len(rows)
    documents = names
    if prepared.identifier is not None:
        names = [
            cell and str(cell).strip() for cell in table.column(prepared.identifier)[rows].cast(str)
        ]
    if prepared.documents is not None:
        some = table._replace(cells=table.cells[rows])
        documents = read_text(some, prepared.documents).to_list()
    return [
        Example(
            row,
            names[place],
            values.row(place, named=True) if values.width else {},
            document and shortened(" ".join(document.split()), _LONGEST_DOCUMENT),
        )
        for place, (row, document) in enumerate(zip(rows.tolist(), documents, strict=True))
    ]


def _places(matrix: Array, metric: str, threads: Threads) -> Points:
    if metric in ("cosine", "correlation"):
        matrix = checked_points(matrix, metric, None, threads).matrix
    return checked_points(matrix, "euclidean", None, threads)


def moments_of(matrix: Array, labels: Array, k: int, metric: str, threads: Threads) -> Moments:
    """Return the size and the mean of each segment. The moments of parts add up."""
    return Tally(_places(matrix, metric, threads), k, threads).update(labels.astype(np.int32))


def nearest_examples(
    prepared: Prepared, labels: Array, means: Array, metric: str, threads: Threads
) -> dict[int, Example]:
    """Return the row nearest the mean of each segment here, one without gaps if there is one."""
    points = _places(prepared.matrix, metric, threads)
    costs = assigned_costs(points, means, labels.astype(np.int32), threads)
    gaps = np.zeros(len(labels), np.int32)
    for values in prepared.columns.values():
        if isinstance(values, pl.Series) and values.null_count():
            gaps += values.is_null().to_numpy()
    fewest, least = np.full(len(means), gaps.max()), np.full(len(means), np.inf)
    np.minimum.at(fewest, labels, gaps)
    costs = np.where(gaps == fewest[labels], costs, np.inf).astype(np.float64)
    np.minimum.at(least, labels, costs)
    best = np.flatnonzero(costs == least[labels])
    numbers, firsts = np.unique(labels[best], return_index=True)
    pairs = zip(numbers.tolist(), examples_at(prepared, best[firsts]), strict=True)
    return {n: it._replace(remoteness=(int(fewest[n]), float(least[n]))) for n, it in pairs}
