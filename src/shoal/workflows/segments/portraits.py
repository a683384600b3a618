"""What makes each segment itself: its traits, its telling words and its most typical row."""

from typing import Any, NamedTuple

import polars as pl

from shoal.cluster.choosing.rule import is_tiny
from shoal.compute.arrays import Array
from shoal.distance.compressed import is_sparse
from shoal.tables.categories import read_text
from shoal.workflows.segments.labelled import LABEL_COLUMN
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.typical import Example
from shoal.workflows.segments.words import bag_of_words, telling_words, weighted_words

_LEAST_STRENGTH = 0.3
_MOST_TRAITS = 5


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
    telling = contrasts.lazy().filter(
        pl.when(pl.col("level").is_null()).then(strength.abs()).otherwise(strength)
        >= _LEAST_STRENGTH
    )
    # Of several rare levels that only one segment has, the one that covers most of it says most.
    rank = strength.abs() * pl.when(pl.col("level").is_null()).then(1).otherwise("value")
    ranked = telling.sort(rank, descending=True, maintain_order=True)
    ranked = ranked.unique([LABEL_COLUMN, "column"], keep="first", maintain_order=True)
    traits: list[list[Trait]] = [[] for _ in range(k)]
    for number, *fields in ranked.group_by(LABEL_COLUMN).head(_MOST_TRAITS).collect().rows():
        traits[number].append(Trait(*fields))
    return traits


def portraits(
    prepared: Prepared,
    labels: Array,
    sizes: Array,
    examples: list[Example],
    contrasts: pl.DataFrame,
    stability: Array | None,
) -> list[Portrait]:
    """Describe each segment. The `prepared` rows, which have those `labels`, may be a sample."""
    k, shares = len(sizes), sizes / sizes.sum()
    words: list[list[str]] = [[] for _ in sizes]
    if (text := prepared.documents) is not None:
        bag = prepared.columns.get(text) or bag_of_words(read_text(prepared.table, text))
        words = telling_words(*weighted_words(bag), labels, k)
    elif is_sparse(prepared.matrix):
        words = telling_words(prepared.matrix, prepared.preparation.features, labels, k)
    traits = _traits(contrasts, k)
    return [
        Portrait(
            number,
            int(sizes[number]),
            float(shares[number]),
            bool(is_tiny(shares[number], k)),
            None if stability is None else float(stability[number]),
            traits[number],
            words[number],
            example.row,
            example.name,
            example.values,
            example.document,
        )
        for number, example in enumerate(examples)
    ]
