"""The labels of the parts of a table, joined into one array that need not be in memory."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.fetching import fetched
from shoal.compute.parts import Parts, Place, Step, itself
from shoal.tables.keeping import noted_pass
from shoal.tables.large import LargeTable
from shoal.workflows.segments.notes import Changes

_LABELS_AT_ONCE = 1 << 20


def _one_of(which: int, like: Array, pair: Any, _: Place) -> Any:
    return like if pair is None else pair[which]


def gathered(outcomes: Parts, k: int | None, memory: int) -> tuple[Array, Array | None]:
    """Join the labels of parts, and their memberships in `k` segments if that is given.

    Each part is such a pair, or None. What is large becomes a mapped temporary file.
    """

    def joined(which: int, like: Array) -> Any:
        parts = fetched(outcomes.then(partial(_one_of, which, like)), memory)
        return parts.rows(itself, like, "Gathering the labels")

    return joined(0, np.empty(0, np.int32)), None if k is None else joined(1, np.empty((0, k)))


def label_parts(
    large: LargeTable, label: Step, k: int | None
) -> tuple[Changes, tuple[Array, Array | None]]:
    """Do for a whole table what `label` does for a part. `k` is as for `gathered`."""
    changes: Changes = Counter()
    step = large.on_tables(label)
    outcomes = noted_pass(large.sources.stored, step, changes.update, "Labelling")
    return changes, gathered(outcomes, k, large.memory)


def sizes_of(labels: Array, k: int) -> Array:
    """Count each label, a stretch at a time, since NumPy would first make a wider copy of all."""
    stretches = spans(len(labels), _LABELS_AT_ONCE)
    return sum((np.bincount(labels[own], minlength=k) for own in stretches), np.zeros(k, np.int64))
