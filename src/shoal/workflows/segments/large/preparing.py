"""The preparation of a large table: learnt on a sample, corrected by all rows, and applied to all.

Categories, what fills a gap, and plain z-scores and ranges are those of all rows. What the sample
decides is listed in `PreparedParts.estimated`.
"""

from collections import Counter
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.parts import Parts, Place
from shoal.compute.threads import Threads
from shoal.tables.large import LargeTable
from shoal.tables.large_arrays import LargeArray
from shoal.workflows.segments import learning
from shoal.workflows.segments.categories import CATEGORY_ROLES
from shoal.workflows.segments.extent import Extent
from shoal.workflows.segments.large.columns import settled, surveyed
from shoal.workflows.segments.large.medians import medians
from shoal.workflows.segments.large.survey import Read, Survey
from shoal.workflows.segments.learning import Prepared
from shoal.workflows.segments.notes import Changes, changes_of
from shoal.workflows.segments.numbers import NumberCoder, Numbers, stacked
from shoal.workflows.segments.preparation import Coder, Preparation
from shoal.workflows.segments.reading import as_codes
from shoal.workflows.segments.recipe import Recipe
from shoal.workflows.segments.scaling import scaled
from shoal.workflows.segments.selection import Selection


class Coding(NamedTuple):
    """All that turns a `Read` part into a `Prepared` one, wherever the part is."""

    preparation: Preparation
    identifier: str | None
    documents: str | None
    dtype: Any

    def prepared(self, read: Read, threads: Threads) -> Prepared:
        """Code the columns of a part."""
        columns = {
            name: as_codes(read.columns[name]) if role == "code" else read.columns[name]
            for name, role in self.preparation.roles.items()
        }
        matrix = np.asarray(self.preparation.matrix(read.table, columns, threads), self.dtype)
        return Prepared(
            read.table, columns, self.identifier, self.preparation, matrix, [], self.documents
        )


class PreparedParts(NamedTuple):
    """A large table, prepared. The `sample` has the notes on all of it, and the numbers `rows`."""

    table: LargeTable
    sample: Prepared
    rows: Array
    coding: Coding
    columns: Parts
    """Each is a `Read`, or None."""
    matrices: Parts
    estimated: list[str]


def _levels(found: Survey, name: str, role: str) -> pl.DataFrame:
    """Count the values of a category, and its gaps."""
    values, counts = found.counts[name]
    values = as_codes(values) if role == "code" else values
    return pl.DataFrame(
        {"0": [*values, None], "count": [*counts, found.gaps[name]]},
        {"0": pl.String, "count": pl.Int64},
    )


def _extent(numbers: Numbers, read: Read | None, _: Place) -> Extent | None:
    return None if read is None else Extent.of(numbers.encode(numbers.stack(read.columns)))


def _known_extents(names: list[str], read: Read | None, _: Place) -> Array | None:
    """Measure the values of each column. In an array of objects, they add up one by one."""
    if read is None:
        return None
    return np.array([Extent.of(stacked([read.columns[name].drop_nulls()])[0]) for name in names])


def _exact_fills(
    found: Survey, selection: Selection, recipe: Recipe, n_rows: int
) -> dict[Any, Any]:
    """Return the recipe's `fill`, with a number for each numeric column that has gaps."""
    wishes = {
        name: recipe.fill.get(name, recipe.fill[None])
        for name, role in selection.roles.items()
        if role not in CATEGORY_ROLES and 0 < found.gaps.get(name, 0) < n_rows
    }
    samples = {name: selection.columns[name] for name in wishes if str(wishes[name]) == "median"}
    fills = recipe.fill | medians(found.parts, samples)
    if names := [name for name in wishes if str(wishes[name]) == "mean"]:
        extents = found.parts.total(partial(_known_extents, names), "Finding means")
        fills |= {name: float(it.mean) for name, it in zip(names, extents, strict=True)}
    return fills


def _rescaled(coders: list[Coder], parts: Parts, recipe: Recipe) -> list[Coder]:
    """Scale numbers by all the rows. Under "auto" a sample does that in memory too."""
    bare = [it._replace(offset=0.0, factor=1.0) for it in coders if isinstance(it, NumberCoder)]
    if recipe.scale not in ("standard", "range") or not bare:
        return coders
    extent = parts.total(partial(_extent, Numbers(bare)), "Measuring the columns")
    exact = {coder.name: coder for coder in scaled(bare, extent, recipe)}
    return [exact.get(coder.name, coder) for coder in coders]


def _matrix(coding: Coding, recipe: Recipe, read: Read | None, place: Place) -> tuple[Any, Array]:
    if read is None:
        return Counter(), np.empty((0, len(coding.preparation.features)), coding.dtype)
    part = coding.prepared(read, place.threads)
    changes = changes_of(part.preparation, part.columns, recipe.metric, place.threads, learnt=True)
    return changes, part.matrix


def _as_matrix(dtype: Any, width: int, block: Array, _: Place) -> Array:
    return np.asarray(block, dtype).reshape(-1, width)


def _estimated(prepared: Prepared, recipe: Recipe) -> list[str]:
    coders = prepared.preparation.coders
    numbers = [coder for coder in coders if isinstance(coder, NumberCoder)]
    is_shaped = any(coder.knee is not None or coder.has_limits for coder in numbers)
    fills = (str(recipe.fill.get(coder.name, recipe.fill[None])) for coder in numbers)
    found = {
        "the scales": is_shaped or (recipe.scale == "auto" and bool(numbers)),
        "the themes": "text" in prepared.preparation.roles.values(),
        "the telling words": prepared.documents is not None,
        "the components": recipe.pca is not None,
        "fillings for gaps that only new rows have": bool({"median", "mean"} & set(fills)),
    }
    return [what for what, is_so in found.items() if is_so]


def prepare_parts(large: LargeTable, recipe: Recipe, threads: Threads) -> PreparedParts:
    """Do as `prepare` does."""
    large = settled(large, recipe)
    found, selection = surveyed(large, recipe)
    counts = {
        name: _levels(found, name, role)
        for name, role in selection.roles.items()
        if role in CATEGORY_ROLES
    }
    filled = recipe._replace(fill=_exact_fills(found, selection, recipe, large.n_rows))
    coders = learning.learn_coders(found.sample, selection, filled, threads, counts)
    coders = _rescaled(coders, found.parts, recipe)
    sample = learning.coded_by(coders, found.sample, selection, recipe, threads)

    # Whether a part happens to have a gap must not decide its precision.
    has_gaps = any(found.gaps.get(name) for name in selection.roles)
    sample = sample._replace(matrix=np.asarray(sample.matrix, float if has_gaps else None))
    coding = Coding(sample.preparation, sample.identifier, sample.documents, sample.matrix.dtype)
    changes: Changes = Counter()
    is_whole = list(selection.roles) == found.sample.cells.columns and not has_gaps
    if isinstance(large, LargeArray) and sample.is_as_given and is_whole:
        matrices = large.sources.then(partial(_as_matrix, coding.dtype, len(selection.roles)))
    else:
        step = partial(_matrix, coding, recipe)
        matrices = found.parts.stored(step, changes.update, "Preparing the columns")
    sample = learning.explained(sample, selection, changes, recipe)
    estimated = _estimated(sample, filled)
    return PreparedParts(large, sample, found.rows, coding, found.parts, matrices, estimated)
