"""Which columns describe the rows, in what role, and why the others are set aside."""

import re
from typing import Any, NamedTuple

import polars as pl

from shoal.distance.compressed import is_sparse
from shoal.errors import InputError
from shoal.tables.columns import is_identifier
from shoal.tables.kinds import kind_of
from shoal.tables.table import Table
from shoal.tables.wording import listed
from shoal.workflows.segments.labelled import is_earlier_result
from shoal.workflows.segments.reading import as_codes, read_columns
from shoal.workflows.segments.recipe import MATCHING_METRICS, Note, Recipe

_MOST_CATEGORIES = 50
# A few whole numbers that many rows share are codes, such as region 1, 2 or 3.
MOST_CODES = 3
_FEWEST_ROWS_FOR_CODES = 30
_WORDS_IN_FREE_TEXT = 4
_SAMPLE = 2000
_GLANCE = 12

_LABEL_NAME = re.compile(
    r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:number|no|nr|code|zip|zipcode|postcode|phone)\.?$"
)
_ROLES = {"number": "number", "date": "date", "vector": "vector"}
_REASONS = {"date": "date", "items": "lists", "empty": "empty", "other": "not numbers or text"}


class Selection(NamedTuple):
    """The columns to use, as `read_columns` gives them, and one that names the rows if any does."""

    roles: dict[str, str]
    columns: dict[str, Any]
    identifier: str | None
    notes: list[Note]
    documents: str | None = None
    """The text that describes the rows: one that is used, or else one beside an embedding."""


class Outline(NamedTuple):
    """What a sample does not show of a table: its `first` rows, and its columns' rare `values`."""

    first: Table
    values: dict[str, pl.Series]

    def completed(self, name: str, sampled: pl.Series) -> pl.Series:
        """Return a sampled column, and the values that only other rows have."""
        if name not in self.values:
            return sampled
        others = self.values[name]
        return pl.concat([sampled, others.filter(~others.is_in(sampled.drop_nulls().implode()))])


def _is_free_text(table: Table, name: str) -> bool:
    cells = table.column(name).drop_nulls().head(_SAMPLE).cast(pl.String)
    words = cells.str.count_matches(r"\S+").sum()
    return words >= _WORDS_IN_FREE_TEXT * len(cells) and 2 * cells.n_unique() > len(cells) > 2


def _reason_by_look(table: Table, first: Table, name: str, kind: str, recipe: Recipe) -> str | None:
    """Say why a column is not to be used, if that shows before it is read."""
    if is_earlier_result(name):
        return "earlier result"
    if kind in _REASONS or kind == "vector":
        return _REASONS.get(kind)
    if is_identifier(first, name):
        return "identifier"
    if kind == "text" and _is_free_text(table, name):
        return "free text"
    takes_categories = recipe.scale != "none" or recipe.metric in MATCHING_METRICS
    if kind == "text" and takes_categories and table.cells.height > 10 * _SAMPLE:
        # However the other rows turn out, these are too many. Twice leaves room for spellings.
        cells = table.column(name).head(10 * _SAMPLE).drop_nulls()
        if (distinct := cells.n_unique()) > 2 * _MOST_CATEGORIES:
            return "identifier" if distinct == len(cells) else "too many categories"
    if kind == "number" or takes_categories:
        return None
    return "identifier" if kind == "text" and _names_rows(first.column(name)) else "not numeric"


def _known(values: pl.Series) -> pl.Series:
    return values.drop_nulls() if values.null_count() else values


def _reason_by_values(name: str, role: str, values: pl.Series, recipe: Recipe) -> str | None:
    known = _known(values)
    distinct = known.n_unique() if role == "category" else None
    if recipe.scale != "none":
        if 2 * len(known) < len(values):
            return "mostly empty"
        if known.min() == known.max() if distinct is None else distinct == 1:
            return "constant"
    if distinct is not None:
        if distinct == len(known) > 2:
            return "identifier"
        return "too many categories" if distinct > min(_MOST_CATEGORIES, len(known) / 2) else None
    is_label = _LABEL_NAME.search(name) and _is_whole(known) and known.n_unique() > _MOST_CATEGORIES
    return "identifier" if is_label else None


def _is_whole(numbers: pl.Series) -> bool:
    return (numbers == numbers.floor()).all()


def _holds_codes(numbers: pl.Series) -> bool:
    known = _known(numbers)
    if (
        len(known) < _FEWEST_ROWS_FOR_CODES
        or len(set(known.slice(0, _GLANCE).to_list())) > MOST_CODES
    ):
        return False
    return 1 < known.n_unique() <= MOST_CODES and _is_whole(known)


def _role(name: str, kind: str, recipe: Recipe) -> str:
    if name in recipe.roles:
        return recipe.roles[name]
    if kind in ("items", "empty", "other"):
        raise InputError(f"Column {name!r} cannot be clustered ({_REASONS[kind]}). Leave it out.")
    if kind == "boolean" and recipe.metric == "jaccard":
        return "flag"
    return _ROLES.get(kind, "category")


def _note_of_set_aside(reasons: dict[str, str]) -> str:
    groups: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        groups.setdefault(reason, []).append(name)
    return "; ".join(f"{listed(names, most=8)} ({reason})" for reason, names in groups.items())


def _first_choice(
    table: Table, recipe: Recipe, first: Table
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the roles of the columns worth reading, and the reasons against the others."""
    kinds = {name: kind_of(table, name) for name in recipe.candidates}
    unnamed = [name for name in kinds if name not in recipe.named]
    looks = {name: _reason_by_look(table, first, name, kinds[name], recipe) for name in unnamed}
    reasons = {name: reason for name, reason in looks.items() if reason}
    roles = {name: _role(name, kind, recipe) for name, kind in kinds.items() if name not in reasons}
    # A document or an embedding stands for its whole row. The rest is most likely metadata.
    if whole := [role for role in roles.values() if role in ("text", "vector")]:
        for name in unnamed:
            if roles.get(name) not in (None, "vector") or (name in roles and "text" in whole):
                del roles[name]
                reasons[name] = "beside the text" if "text" in whole else "beside the embedding"
    return roles, reasons


def worth_reading(sample: Table, recipe: Recipe, first: Table) -> tuple[dict[str, str], list[str]]:
    """Return the roles that `select` may give, and the columns that may name or describe a row."""
    if sample.array is not None:
        return select(sample, recipe).roles, []
    roles, reasons = _first_choice(sample, recipe, first)
    for name in [name for name, role in roles.items() if role == "category"]:
        # However a larger sample turns out, these are too many. Twice leaves room for spellings.
        if name not in recipe.named and sample.column(name).n_unique() > 2 * _MOST_CATEGORIES:
            del roles[name]
            reasons[name] = "identifier"
    naming = [
        name
        for name in recipe.candidates
        if reasons.get(name) == "identifier" and _names_rows(first.column(name))
    ]
    documents = [name for name in reasons if reasons[name] == "free text"]
    return roles, naming + (documents if "vector" in roles.values() else [])


def select(table: Table, recipe: Recipe, outline: Outline | None = None) -> Selection:
    """Choose and read the columns. Those that the recipe names are used whatever they hold."""
    if is_sparse(table.array):
        return Selection({"column": "vector"}, {"column": table.array}, None, [])
    if table.array is not None or recipe.metric == "precomputed":
        roles = {name: recipe.roles.get(name, "number") for name in recipe.candidates}
        first = table.cells.columns[0]
        # A table of distances may have its rows' names in a first, extra column.
        if len(roles) == table.cells.height + 1 and first in roles and table.array is None:
            del roles[first]
        return Selection(roles, read_columns(table, roles), None if first in roles else first, [])

    outline = outline or Outline(table, {})
    roles, reasons = _first_choice(table, recipe, outline.first)
    columns = read_columns(table, roles)
    seen = {name: outline.completed(name, values) for name, values in columns.items()}
    for name, role in list(roles.items()):
        judged = name not in recipe.named and role in ("number", "category")
        if judged and (reason := _reason_by_values(name, role, seen[name], recipe)):
            reasons[name] = reason
            del roles[name], columns[name]
    reasons = {name: reasons[name] for name in recipe.candidates if name in reasons}

    documents = [name for name, reason in reasons.items() if reason == "free text"]
    if len(documents) == 1 and not recipe.named and _has_no_rival(roles):
        chosen = select(
            table, recipe._replace(named={*documents}, roles={documents[0]: "text"}), outline
        )
        note = Note(f"Read {documents[0]} as documents, there being no numbers.", "columns")
        return chosen._replace(notes=[note, *chosen.notes])
    if not roles and table.cells.height == 1:
        raise InputError(f"{table.name} has only one row, and segments need several.")
    if not roles:
        raise InputError(
            f"{table.name} has no column to cluster: {_note_of_set_aside(reasons)}. "
            "Name the `columns` to use, or check the `separator`."
        )

    notes = [Note(f"Set aside {_note_of_set_aside(reasons)}.", "include")] if reasons else []
    if documents and "text" not in roles.values():
        notes.append(Note(f"Did not cluster by the words of {listed(documents)}.", "text"))
    spoken_for = {*recipe.roles, *(recipe.log or ())}
    numbers = [name for name, role in roles.items() if role == "number" and name not in spoken_for]
    if recipe.scale == "auto" and (codes := [n for n in numbers if _holds_codes(seen[n])]):
        roles |= dict.fromkeys(codes, "code")
        columns |= {name: as_codes(columns[name]) for name in codes}
        text = f"Took {listed(codes, most=8)} for categories, having only two or three values."
        notes.append(Note(text, "numeric"))
    identifiers = (name for name, reason in reasons.items() if reason == "identifier")
    naming = (name for name in identifiers if _names_rows(table.column(name)))
    texts = [name for name, role in roles.items() if role == "text"]
    texts += documents if "vector" in roles.values() else []
    return Selection(roles, columns, next(naming, None), notes, next(iter(texts), None))


def _has_no_rival(roles: dict[str, str]) -> bool:
    """Say whether so little is left beside a text that it must be what the table is about."""
    return len(roles) <= 1 and set(roles.values()) <= {"category"}


def _names_rows(cells: pl.Series) -> bool:
    return not cells.head(_SAMPLE).is_duplicated().any()
