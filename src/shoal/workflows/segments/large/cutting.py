"""Cutting a file into smaller parts, where its features take far more room than its cells."""

from copy import copy
from dataclasses import dataclass, field, replace

from shoal.tables.footprint import of_typed
from shoal.tables.large import LargeTable
from shoal.tables.opening import large_table
from shoal.tables.pieces import LargeFile
from shoal.tables.wording import collected

# A feature is held as it is made, in the matrix, and on its way to a temporary file.
_FOR_A_FEATURE = 3 * 8
# Counting the words of a text takes so many times its bytes.
_FOR_WORDS = 20
# A part may grow by this much before those at work would exceed `memory`.
_SLACK = 2
# Below this, parts cost more time than their memory is worth.
_LEAST_MEMORY = 2_000_000


@dataclass(frozen=True)
class FileTable(LargeTable):
    """A large table that knows its `file`, and so can be cut anew."""

    file: LargeFile = field(kw_only=True)


def file_table(file: LargeFile) -> FileTable:
    """Return the table in a large file."""
    return FileTable(**vars(large_table(file)), file=file)


def cut_for(large: LargeTable, n_features: int, roles: dict[str, str]) -> LargeTable:
    """Return a table that is not yet settled, in parts small enough for so many features."""
    if not isinstance(large, FileTable):
        return large
    cells = large.sample.cells
    texts = sum(cells[name].estimated_size() for name, role in roles.items() if role == "text")
    needed = _FOR_A_FEATURE * n_features * cells.height + _FOR_WORDS * texts
    growth = needed / of_typed(cells.estimated_size(), cells.height * cells.width) / _SLACK
    memory = max(int(large.memory / max(growth, 1)), _LEAST_MEMORY)
    if memory >= large.memory:
        return large
    file = copy(large.file)
    file.memory = memory
    with collected():
        return replace(large_table(file), memory=large.memory)
