"""Choosing the columns of a large table, and settling how they are read."""

from dataclasses import replace

from shoal.tables.categories import respellings
from shoal.tables.kinds import kind_of
from shoal.tables.large import LargeTable
from shoal.tables.large_arrays import LargeArray
from shoal.tables.table import Table, Whole
from shoal.workflows.segments.categories import MOST_LEVELS
from shoal.workflows.segments.large.cutting import cut_for
from shoal.workflows.segments.large.survey import Survey, survey
from shoal.workflows.segments.recipe import Recipe
from shoal.workflows.segments.selection import Outline, Selection, select, worth_reading
from shoal.workflows.segments.words import MOST_THEMES


def _width(sample: Table, name: str, role: str) -> int:
    """Say about how many features a column adds. An embedding is as large as its cells."""
    if role == "category":
        return min(sample.column(name).n_unique(), MOST_LEVELS)
    return MOST_THEMES if role == "text" else 1


def settled(large: LargeTable, recipe: Recipe) -> LargeTable:
    """Settle how the columns that may be used are read. Only categories have spellings to count."""
    likely, _ = worth_reading(large.sample, recipe, large.first)
    empty = [name for name in recipe.candidates if kind_of(large.sample, name) == "empty"]
    n_features = sum(_width(large.sample, name, role) for name, role in likely.items())
    large = cut_for(large, n_features, likely).witnessed([*likely, *empty])
    roles, _ = worth_reading(large.sample, recipe, large.first)
    names = [name for name, role in roles.items() if role == "category" and large.sample.is_file]
    spellings = {
        name: respellings(counts, large.sample.reading, f"in column {name!r}")
        for name, counts in large.tallies(names).items()
    }
    return replace(large, whole=Whole(large.sample, spellings))


def surveyed(large: LargeTable, recipe: Recipe) -> tuple[Survey, Selection]:
    """Choose the columns by all their values, and have them read."""
    roles, telling = worth_reading(large.sample, recipe, large.first)
    while True:
        kept = [*telling, *(name for name, role in roles.items() if role == "text")]
        found = survey(large, roles, kept)
        values = {name: counts["0"] for name, counts in found.counts.items()}
        selection = select(found.sample, recipe, Outline(large.first, values))
        wanted = {n: "number" if role == "code" else role for n, role in selection.roles.items()}
        shown = [name for name in (selection.identifier, selection.documents) if name is not None]
        if wanted.items() <= roles.items() and (
            isinstance(large, LargeArray) or {*shown} <= {*kept}
        ):
            return found, selection
        # The larger sample chose otherwise, as it does where a text turns out to be all there is.
        roles, telling = roles | wanted, telling + shown
