"""What makes each segment itself: its traits, its telling words and its most typical row."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.cluster.checks import checked_points
from shoal.cluster.choosing.rule import is_tiny
from shoal.cluster.scores.compactness import spreads_of
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.assigned import assigned_costs
from shoal.tables.categories import read_text
from shoal.tables.wording import shortened
from shoal.workflows.segments.labelled import LABEL_COLUMN
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.methods import Clustering
from shoal.workflows.segments.words import bag_of_words, telling_words

_LEAST_STRENGTH = 0.3
_MOST_TRAITS = 5
_LONGEST_DOCUMENT = 300


class Trait(NamedTuple):
    """A segment's mean of a column, or its share of a `level`, beside that of all rows.

    `strength` is the difference in standard deviations, with its sign.
    """

    column: str
    level: str | None
    value: float
    overall: float
    strength: float


class Portrait(NamedTuple):
    """One segment. `typical` holds the values of the row numbered `typical_row`, from 0."""

    number: int
    size: int
    share: float
    tiny: bool
    stability: float | None
    traits: list[Trait]
    words: list[str]
    typical_row: int
    typical_name: str | None
    typical: dict[str, Any]
    document: str | None


def _traits(contrasts: pl.DataFrame, k: int) -> list[list[Trait]]:
    """Return the strongest traits of each segment: one a column, and what it has, not lacks."""
    strength = pl.col("strength")
    telling = contrasts.filter(
        pl.when(pl.col("level").is_null()).then(strength.abs()).otherwise(strength)
        >= _LEAST_STRENGTH
    )
    # Of several rare levels that only one segment has, the one that covers most of it says most.
    rank = strength.abs() * pl.when(pl.col("level").is_null()).then(1).otherwise("value")
    ranked = telling.sort(rank, descending=True, maintain_order=True)
    traits: list[list[Trait]] = [[] for _ in range(k)]
    for number, *fields in ranked.unique(
        [LABEL_COLUMN, "column"], keep="first", maintain_order=True
    ).rows():
        traits[number].append(Trait(*fields))
    return [found[:_MOST_TRAITS] for found in traits]


def _typical_rows(prepared: Prepared, labels: Array, metric: str, threads: Threads) -> Array:
    """Return the row nearest the mean of each segment, a row without gaps if there is one."""
    points = checked_points(prepared.matrix, "euclidean", None, threads)
    if metric in ("cosine", "correlation"):
        directions = checked_points(prepared.matrix, metric, None, threads).matrix
        points = checked_points(directions, "euclidean", None, threads)
    costs = assigned_costs(points, spreads_of(points, labels, threads).means, labels, threads)
    penalty = costs.max() + 1
    for values in prepared.columns.values():
        if isinstance(values, pl.Series) and values.has_nulls():
            costs = costs + penalty * values.is_null().to_numpy()
    rows = pl.DataFrame({"label": labels, "cost": costs}).with_row_index()
    best = rows.group_by("label").agg(pl.col("index").get(pl.col("cost").arg_min()))
    return best.sort("label")["index"].to_numpy()


def portraits(
    prepared: Prepared,
    found: Clustering,
    values: pl.DataFrame,
    contrasts: pl.DataFrame,
    stability: Array | None,
    metric: str,
    threads: Threads,
) -> list[Portrait]:
    """Describe each segment."""
    labels, sizes = found.labels, np.bincount(found.labels)
    shares = sizes / len(labels)
    rows = found.medoids
    if rows is None:
        rows = _typical_rows(prepared, labels, metric, threads)
    typical = prepared.table._replace(cells=prepared.table.cells[rows])
    names: list[str | None] = [None] * len(sizes)
    documents = names
    if prepared.identifier is not None:
        names = [
            cell and str(cell).strip() for cell in typical.cells[prepared.identifier].cast(str)
        ]
    words: list[list[str]] = [[] for _ in sizes]
    if (text := prepared.documents) is not None:
        documents = read_text(typical, text).to_list()
        bag = prepared.columns.get(text) or bag_of_words(read_text(prepared.table, text))
        words = telling_words(bag, labels)
    traits = _traits(contrasts, len(sizes))
    return [
        Portrait(
            number,
            int(sizes[number]),
            float(shares[number]),
            bool(is_tiny(shares[number], len(sizes))),
            None if stability is None else float(stability[number]),
            traits[number],
            words[number],
            row,
            names[number],
            values.row(row, named=True) if values.width else {},
            document and shortened(" ".join(document.split()), _LONGEST_DOCUMENT),
        )
        for number, (row, document) in enumerate(zip(rows.tolist(), documents, strict=True))
    ]
