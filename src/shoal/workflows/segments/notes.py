"""Saying what a preparation does to a table."""

from collections import Counter
from typing import Any, TypeAlias

import numpy as np

from shoal.compute.threads import Threads
from shoal.tables.wording import counted, listed, shortened
from shoal.workflows.segments.categories import MOST_LEVELS, UNKNOWN, CategoryCoder
from shoal.workflows.segments.numbers import NumberCoder, Numbers, row_spans, threads_for
from shoal.workflows.segments.preparation import Coder, Preparation, VectorCoder
from shoal.workflows.segments.recipe import Note, Recipe
from shoal.workflows.segments.words import TextCoder

_SCALED = {
    "auto": "Scaled numbers to z-scores, so that no column dominates.",
    "standard": "Scaled numbers to z-scores, so that no column dominates.",
    "range": "Scaled numbers to run from 0 to 1.",
    "none": "Used the numbers as they are, not scaled.",
}
_MOST_NAMED = 5
_LONGEST_NAME = 40
_CAPPED = "capped", None

Changes: TypeAlias = Counter[tuple[tuple[str, str | None], str]]
"""How many cells are changed, by the note that says how and by column. Those of parts add up."""


def _with_counts(counts: dict[str, int]) -> str:
    found = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])
    return listed(
        [f"{shortened(name, _LONGEST_NAME)} ({counts[name]:,})" for name in found], _MOST_NAMED
    )


def _changes_of_one(coder: Coder, values: Any, metric: str, learnt: bool) -> dict[Any, int]:
    if isinstance(coder, VectorCoder):
        return {}
    if isinstance(coder, TextCoder):
        empty = coder.count_wordless(values)
        return {("Documents with no known word, in {}, all go together.", None): empty}
    case: tuple[str, str | None] = "Filled gaps in {}.", "fill"
    if metric == "gower" and not isinstance(coder.fill, str):
        case = "Left gaps out of the distances, in {}.", None
    elif coder.fill is None:
        case = "Gaps in {} favour no category.", "fill"
    found = {case: values.null_count()}
    if isinstance(coder, CategoryCoder) and not (learnt and coder.width < MOST_LEVELS):
        unknown = int(np.count_nonzero(coder.codes(values) == UNKNOWN))
        found["Unknown categories, in {}, match no known one.", None] = unknown
    return found


def _capped(numbers: Numbers, columns: dict[str, Any], threads: Threads) -> Changes:
    if not np.isfinite(numbers.low).any():
        return Counter()
    n_rows = len(columns[numbers.names[0]])
    counts = threads_for(n_rows * numbers.width, threads).map(
        lambda rows: numbers.count_capped(numbers.stack(columns, rows)),
        row_spans(n_rows, numbers.width),
    )
    pairs = zip(numbers.names, np.sum(counts, axis=0).tolist(), strict=True)
    return Counter({(_CAPPED, name): count for name, count in pairs if count})


def changes_of(
    preparation: Preparation,
    columns: dict[str, Any],
    metric: str,
    threads: Threads,
    *,
    learnt: bool = False,
) -> Changes:
    """Count the cells that tell a preparation nothing, and if it was `learnt` here, the capped."""
    changes = _capped(preparation.numbers, columns, threads) if learnt else Counter()
    for coder in preparation.coders:
        for case, count in _changes_of_one(coder, columns[coder.name], metric, learnt).items():
            if count:
                changes[case, coder.name] = count
    return changes


def _by_case(changes: Changes) -> dict[tuple[str, str | None], dict[str, int]]:
    cases: dict[tuple[str, str | None], dict[str, int]] = {}
    for (case, name), count in changes.items():
        cases.setdefault(case, {})[name] = count
    return cases


def notes_of_gaps(changes: Changes) -> list[Note]:
    """Say which cells of a table tell the preparation nothing, and what becomes of them."""
    cases = (pair for pair in _by_case(changes).items() if pair[0] != _CAPPED)
    return [Note(text.format(_with_counts(it)), cure) for (text, cure), it in cases]


def _notes_of_numbers(coders: list[NumberCoder], changes: Changes, recipe: Recipe) -> list[Note]:
    notes = []
    if bent := [coder.name for coder in coders if coder.knee is not None]:
        why = ", for a long tail" if recipe.log is None else ""
        notes.append(Note(f"Put {listed(bent, _MOST_NAMED)} on a log-like scale{why}.", "log"))
    if clipped := _by_case(changes).get(_CAPPED):
        limit = f"{recipe.clip:g} standard deviations"
        notes.append(Note(f"Capped outliers at {limit}, in {_with_counts(clipped)}.", "clip"))
    parameter = None if recipe.metric in ("gower", "precomputed") else "scale"
    return [*notes, Note(_SCALED[recipe.scale], parameter)] if coders else notes


def notes_of(preparation: Preparation, changes: Changes, recipe: Recipe) -> list[Note]:
    """Say how the columns from which `preparation` was learnt are filled, changed and weighed."""
    coders = preparation.coders
    notes = notes_of_gaps(changes)
    if len(recipe.fill) == 1:
        how = recipe.fill[None]
        filled = f"Filled gaps with {'the ' if how in ('median', 'mean') else ''}{how}"
        notes = [note._replace(text=note.text.replace("Filled gaps", filled, 1)) for note in notes]
    numbers = [coder for coder in coders if isinstance(coder, NumberCoder)]
    notes += _notes_of_numbers(numbers, changes, recipe)
    if noise := [coder.name for coder in numbers if not coder.factor]:
        text = f"Gave no weight to {listed(noise, _MOST_NAMED)}, as noise that hides the groups."
        notes.append(Note(text, "include"))
    categories = preparation.categories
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
