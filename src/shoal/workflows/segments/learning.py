"""Learning a preparation from a table, and saying what it does to that table."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.table import Table
from shoal.tables.wording import counted, listed
from shoal.workflows.segments.bystanders import bystanders
from shoal.workflows.segments.categories import (
    CATEGORY_ROLES,
    MOST_LEVELS,
    CategoryCoder,
    learn_category,
)
from shoal.workflows.segments.numbers import NumberCoder, learn_number
from shoal.workflows.segments.preparation import Coder, Preparation, Projection, VectorCoder
from shoal.workflows.segments.recipe import Note, Recipe
from shoal.workflows.segments.selection import select
from shoal.workflows.segments.words import TextCoder, learn_text

_SCALED = {
    "auto": "Scaled numbers to z-scores, so that no column dominates.",
    "standard": "Scaled numbers to z-scores, so that no column dominates.",
    "range": "Scaled numbers to run from 0 to 1.",
    "none": "Used the numbers as they are, not scaled.",
}
_MOST_NAMED = 6


class Prepared(NamedTuple):
    """A table, its `columns` as they were read, and the `matrix` that the preparation makes."""

    table: Table
    columns: dict[str, Any]
    identifier: str | None
    preparation: Preparation
    matrix: Array
    notes: list[Note]

    @property
    def is_as_given(self) -> bool:
        """Whether the matrix is in the data's own units."""
        return self.preparation.projection is None and all(
            isinstance(coder, NumberCoder) and coder.changes_nothing
            for coder in self.preparation.coders
        )


def _learn(name: str, roles: dict[str, str], values: Any, recipe: Recipe) -> Coder:
    role = roles[name]
    if role in CATEGORY_ROLES:
        others = not set(roles.values()) <= set(CATEGORY_ROLES)
        return learn_category(name, role, values, recipe, beside_numbers=others)
    if role not in ("text", "vector"):
        return learn_number(name, role, values, recipe)
    if recipe.metric in ("gower", "hamming"):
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


def _weightless(coder: Any) -> Any:
    return coder._replace(marks=coder.marks * 0, blanks=coder.blanks * 0)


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


def _with_counts(counts: dict[str, int]) -> str:
    found = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])
    return listed([f"{name} ({counts[name]:,})" for name in found], _MOST_NAMED)


def notes_of_gaps(preparation: Preparation, columns: dict[str, Any], metric: str) -> list[Note]:
    """Say which cells of a table tell the preparation nothing, and what becomes of them."""
    cases: dict[tuple[str, str | None], dict[str, int]] = {}

    def count(text: str, parameter: str | None, name: str, cells: int) -> None:
        if cells:
            cases.setdefault((text, parameter), {})[name] = cells

    for coder in preparation.coders:
        name, values = coder.name, columns[coder.name]
        if isinstance(coder, TextCoder):
            empty = int(np.count_nonzero(np.diff(coder.tf_idf(values).indptr) == 0))
            count("Documents with no known word, in {}, all go together.", None, name, empty)
        elif isinstance(coder, VectorCoder):
            continue
        elif metric == "gower" and not isinstance(getattr(coder, "fill", None), str):
            count("Left gaps out of the distances, in {}.", None, name, values.null_count())
        elif coder.fill is None:
            count("Gaps in {} favour no category.", "fill", name, values.null_count())
        else:
            count("Filled gaps in {}.", "fill", name, values.null_count())
        if isinstance(coder, CategoryCoder):
            unknown = int((coder.codes(values) == -1).sum())
            count("Unknown categories, in {}, match no known one.", None, name, unknown)
    return [Note(text.format(_with_counts(it)), cure) for (text, cure), it in cases.items()]


def _notes_of_numbers(
    coders: list[NumberCoder], columns: dict[str, Any], recipe: Recipe, threads: Threads
) -> list[Note]:
    def count_clipped(coder: NumberCoder) -> int:
        numbers = coder.bent(columns[coder.name])
        return int(np.count_nonzero((numbers < coder.low) | (numbers > coder.high)))

    notes = []
    if bent := [coder.name for coder in coders if coder.knee is not None]:
        why = ", for a long tail" if recipe.log is None else ""
        notes.append(Note(f"Put {listed(bent, _MOST_NAMED)} on a log-like scale{why}.", "log"))
    if recipe.clip and (clipped := sum(threads.map(count_clipped, coders))):
        text = (
            f"Capped {counted(clipped, 'outlying value')} at {recipe.clip:g} standard deviations."
        )
        notes.append(Note(text, "clip"))
    parameter = None if recipe.metric in ("gower", "precomputed") else "scale"
    return [*notes, Note(_SCALED[recipe.scale], parameter)] if coders else notes


def _notes(
    preparation: Preparation, columns: dict[str, Any], recipe: Recipe, threads: Threads
) -> list[Note]:
    coders = preparation.coders
    notes = notes_of_gaps(preparation, columns, recipe.metric)
    if len(recipe.fill) == 1:
        how = recipe.fill[None]
        filled = f"Filled gaps with {'the ' if how in ('median', 'mean') else ''}{how}"
        notes = [note._replace(text=note.text.replace("Filled gaps", filled, 1)) for note in notes]
    numbers = [coder for coder in coders if isinstance(coder, NumberCoder)]
    notes += _notes_of_numbers(numbers, columns, recipe, threads)
    categories = [coder for coder in coders if isinstance(coder, CategoryCoder)]
    if idle := [coder.name for coder in categories if not coder.marks.any()]:
        text = f"Gave no weight to {listed(idle, _MOST_NAMED)}, being unrelated to other columns."
        notes.append(Note(text, "include"))
    light = [coder.name for coder in categories if coder.name not in (*idle, *recipe.weights)]
    if numbers and light and recipe.scale in ("auto", "standard"):
        text = f"Gave the categories of {listed(light, _MOST_NAMED)} less weight than numbers."
        notes.append(Note(text, "weights"))
    for coder in coders:
        if isinstance(coder, CategoryCoder) and len(coder.levels) == MOST_LEVELS:
            notes.append(Note(f"Knew only the {MOST_LEVELS} commonest values of {coder.name}."))
        if isinstance(coder, TextCoder):
            words, themes = coder.themes.shape
            text = f"Summed up {coder.name} as {themes} themes of {counted(words, 'word')}."
            notes.append(Note(text))
    return notes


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


def prepare(table: Table, recipe: Recipe, threads: Threads) -> Prepared:
    """Choose the columns of `table`, learn how to code each, and code them."""
    roles, columns, identifier, notes = select(table, recipe)
    _check_overrides(recipe, roles)
    coders = threads.map(lambda n: _learn(n, roles, columns[n], recipe), list(roles))
    if len(coders) > 1 and recipe.scale in ("auto", "standard"):
        coders = [_balanced(coder, columns) for coder in coders]
    if recipe.scale == "auto":
        unrelated = set(bystanders(coders, columns, table.cells.height))
        idle = unrelated - {*recipe.named, *recipe.weights}
        coders = [_weightless(coder) if coder.name in idle else coder for coder in coders]
    preparation = Preparation(coders)
    matrix = preparation.matrix(table, columns, threads)
    notes = [*notes, *_notes(preparation, columns, recipe, threads)]
    if recipe.pca is not None:
        projection, note = _principal_axes(matrix, recipe.pca)
        preparation = Preparation(coders, projection)
        matrix = preparation.projected(matrix)
        notes.append(note)
    return Prepared(table, columns, identifier, preparation, matrix, notes)
