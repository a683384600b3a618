"""Learning a preparation from a table."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.coding import MIXED_METRICS
from shoal.errors import InputError
from shoal.tables.table import Table
from shoal.tables.tally import counts_of
from shoal.tables.wording import counted
from shoal.workflows.segments.bystanders import without_bystanders
from shoal.workflows.segments.categories import CATEGORY_ROLES, learn_category
from shoal.workflows.segments.notes import Changes, changes_of, notes_of
from shoal.workflows.segments.numbers import threads_for
from shoal.workflows.segments.preparation import Coder, Preparation, Projection, VectorCoder
from shoal.workflows.segments.recipe import Note, Recipe
from shoal.workflows.segments.scaling import learn_numbers
from shoal.workflows.segments.selection import Selection, select
from shoal.workflows.segments.words import TextCoder, learn_text


class Prepared(NamedTuple):
    """A table, its `columns` as they were read, and the `matrix` that the preparation makes."""

    table: Table
    columns: dict[str, Any]
    identifier: str | None
    preparation: Preparation
    matrix: Array
    notes: list[Note]
    documents: str | None

    @property
    def is_as_given(self) -> bool:
        """Whether the matrix is in the data's own units."""
        return self.preparation.changes_nothing


def _learn(name: str, selection: Selection, counts: pl.DataFrame | None, recipe: Recipe) -> Coder:
    roles, role, values = selection.roles, selection.roles[name], selection.columns[name]
    if role in CATEGORY_ROLES:
        others = any(it not in CATEGORY_ROLES for it in roles.values())
        counts = counts_of(values) if counts is None else counts
        return learn_category(name, role, counts, recipe, beside_numbers=others)
    if recipe.metric in MIXED_METRICS:
        raise InputError(
            f"`metric={recipe.metric!r}` cannot compare the documents or embeddings of column "
            f"{name!r}. Change `metric`, or leave the column out."
        )
    coder = learn_text(name, values) if role == "text" else VectorCoder(name, role, values.shape[1])
    return coder._replace(factor=recipe.weights.get(name, 1.0))


def _balanced(coder: Coder, columns: dict[str, Any]) -> Coder:
    """Give a text or an embedding the variance of all the z-scored columns beside it."""
    if not isinstance(coder, TextCoder | VectorCoder):
        return coder
    beside = max(sum(isinstance(values, pl.Series) for values in columns.values()), 1)
    variance = float(coder._replace(factor=1.0).encode(columns[coder.name]).var(axis=0).sum())
    return coder._replace(factor=coder.factor * (beside / (variance or 1)) ** 0.5)


def _principal_axes(features: Array, amount: float) -> tuple[Projection, Note]:
    mean = features.mean(axis=0, dtype=np.float64)
    centred = features - mean
    if len(centred) > len(mean):
        _, variances, axes = np.linalg.svd(centred.T @ centred, hermitian=True)
    else:
        _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
        variances = lengths**2
    if amount > len(axes):
        raise InputError(f"`pca` is {amount:,.0f}, but the data has only {len(axes):,} dimensions.")
    kept = np.cumsum(variances) / variances.sum() if variances.any() else np.ones(len(axes))
    count = int(amount) if amount >= 1 else int(np.searchsorted(kept[:-1], amount)) + 1
    text = (
        f"Reduced {counted(len(mean), 'feature')} to {counted(count, 'principal component')}, "
        f"with {kept[count - 1]:.0%} of the variance."
    )
    return Projection(mean, np.ascontiguousarray(axes[:count].T)), Note(text, "pca")


def _check_overrides(recipe: Recipe, roles: dict[str, str]) -> None:
    named = {"log": recipe.log or [], "fill": recipe.fill, "weights": recipe.weights}
    for parameter, names in named.items():
        for name in names:
            if name is not None and name not in roles:
                raise InputError(
                    f"`{parameter}` names column {name!r}, which is not used. Use `include`."
                )
    if wrong := [name for name in recipe.log or () if roles[name] != "number"]:
        raise InputError(f"`log` needs numbers, which column {wrong[0]!r} does not hold.")


def learn_coders(
    table: Table,
    selection: Selection,
    recipe: Recipe,
    threads: Threads,
    counts: dict[str, pl.DataFrame],
) -> list[Coder]:
    """Learn how to code each column. If `table` is a sample, categories have `counts` from all."""
    roles, columns = selection.roles, selection.columns
    _check_overrides(recipe, roles)
    n_rows = table.cells.height
    numeric = {name: role for name, role in roles.items() if role in ("number", "date", "flag")}
    others = [name for name in roles if name not in numeric]
    learnt = threads_for(n_rows * len(others), threads).map(
        lambda name: _learn(name, selection, counts.get(name), recipe), others
    )
    named = {
        it.name: it for it in (*learn_numbers(numeric, columns, n_rows, recipe, threads), *learnt)
    }
    coders = [named[name] for name in roles]
    if len(coders) > 1 and recipe.scale in ("auto", "standard"):
        coders = [_balanced(coder, columns) for coder in coders]
    if recipe.scale == "auto":
        wanted = {*recipe.named, *recipe.weights}
        coders = without_bystanders(coders, columns, n_rows, wanted, threads)
    return coders


def coded_by(
    coders: list[Coder], table: Table, selection: Selection, recipe: Recipe, threads: Threads
) -> Prepared:
    """Code the columns, and find any principal axes. The notes are still to be `explained`."""
    preparation, columns, notes = Preparation(coders), selection.columns, []
    matrix = preparation.matrix(table, columns, threads)
    if recipe.pca is not None:
        projection, note = _principal_axes(matrix, recipe.pca)
        preparation = Preparation(coders, projection)
        matrix = preparation.projected(matrix)
        notes.append(note)
    return Prepared(
        table, columns, selection.identifier, preparation, matrix, notes, selection.documents
    )


def explained(
    prepared: Prepared, selection: Selection, changes: Changes, recipe: Recipe
) -> Prepared:
    """Add the notes on the choice of columns, and on the `changes` to their cells."""
    notes = notes_of(prepared.preparation, changes, recipe)
    return prepared._replace(notes=[*selection.notes, *notes, *prepared.notes])


def prepare(table: Table, recipe: Recipe, threads: Threads) -> Prepared:
    """Choose the columns of `table`, learn how to code each, and code them."""
    selection = select(table, recipe)
    coders = learn_coders(table, selection, recipe, threads, {})
    prepared = coded_by(coders, table, selection, recipe, threads)
    changes = changes_of(
        prepared.preparation, prepared.columns, recipe.metric, threads, learnt=True
    )
    return explained(prepared, selection, changes, recipe)
