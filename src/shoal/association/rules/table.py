"""From notes of rules to their table.

Each thread writes straight to its rows of the result. Rules with sides of the same two lengths form
a block, whose sides are matrices. Blocks go by the length of the rule, then of the consequent.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.columns import frame_of, stacked_frame
from shoal.association.itemsets.levels import Level
from shoal.association.rules.measures import Measures, ratios
from shoal.association.thresholds import check_room
from shoal.association.vocabulary import Vocabulary
from shoal.compute.arrays import Array
from shoal.compute.bits import lowest_bit, popcount, unsigned, without_lowest_bit
from shoal.compute.kernel import inline, kernel
from shoal.compute.threads import Threads

_WORK_PER_RULE = 100
# A rule's five measures, and where its two lists start.
_ROW_BYTES = 56


class Find(NamedTuple):
    """Notes of rules about the sets of `level`, all of which add the same codes to their sides.

    `sizes[j]` of them take j items of their set for the consequent.
    """

    level: Level
    notes: Array
    sizes: Array
    left: tuple[int, ...]
    right: tuple[int, ...]

    @property
    def length(self) -> int:
        return self.level.length + len(self.left) + len(self.right)


class _Side(NamedTuple):
    """One column of items, end to end, and those that each list gets beside the noted ones.

    The next rule that takes j items for its consequent starts at `next_cell[j]`.
    """

    cells: Array
    next_cell: Array
    added: Array


class _Blocks:
    """Where the rules of each find go.

    A place has three parts: among the rows, the antecedents' cells and the consequents' cells.
    """

    def __init__(self, finds: list[Find]) -> None:
        longest = max(find.length for find in finds)
        self.heights = np.zeros((longest + 1, longest + 1), np.int64)
        self._earlier = []
        for find in finds:
            own = self.heights[find.length]
            self._earlier.append((find.length, own.copy()))
            own[len(find.right) :][: len(find.sizes)] += find.sizes
        sizes = np.arange(longest + 1)
        self._widths = np.ones((3, *self.heights.shape), np.int64)
        self._widths[1], self._widths[2] = sizes[:, None] - sizes, sizes
        room = self.heights * self._widths
        bounds = room.reshape(3, -1).cumsum(axis=1)
        self.starts, self.ends = bounds.reshape(room.shape) - room, bounds[:, -1]

    def starts_of_find(self, number: int) -> Array:
        """Return the place of a find's first rule with each length of consequent."""
        length, earlier = self._earlier[number]
        starts: Array = self.starts[:, length] + earlier * self._widths[:, length]
        return starts


def rules_frame(
    vocabulary: Vocabulary, antecedents: Array, consequents: Array, measures: Measures
) -> pl.DataFrame:
    """Return a table of rules whose sides are given as matrices of cells."""
    sides = {"antecedent": antecedents, "consequent": consequents}
    lists = {name: vocabulary.lists(cells) for name, cells in sides.items()}
    return frame_of(lists | measures._asdict())


def no_rules(vocabulary: Vocabulary) -> pl.DataFrame:
    """Return a table of rules that has no rows."""
    side = vocabulary.cells[:0, None]
    return rules_frame(vocabulary, side, side, _new_measures(0))


def rules_table(
    finds: list[Find], vocabulary: Vocabulary, n_baskets: int, threads: Threads
) -> pl.DataFrame:
    """Spell out the rules of `finds`."""
    if not finds:
        return no_rules(vocabulary)
    blocks, cells = _Blocks(finds), vocabulary.cells
    n_rules, n_cells = blocks.ends[0], blocks.ends[1:].sum()
    check_room(n_cells, n_cells * cells.itemsize + _ROW_BYTES * n_rules)
    measures = _new_measures(n_rules)
    antecedents, consequents = (np.empty(end, cells.dtype) for end in blocks.ends[1:])

    def write(number: int) -> None:
        find = finds[number]
        rows, lefts, rights = (at[len(find.right) :] for at in blocks.starts_of_find(number))
        left = _Side(antecedents, lefts, cells[list(find.left)])
        right = _Side(consequents, rights, cells[list(find.right)])
        _write(find.level, find.notes, cells, n_baskets, left, right, measures, rows)

    def columns(block: Sequence[int]) -> dict[str, Array]:
        length, size = block
        height = int(blocks.heights[length, size])
        row, left, right = blocks.starts[:, length, size].tolist()
        return {
            "antecedent": antecedents[left:][: height * (length - size)].reshape(height, -1),
            "consequent": consequents[right:][: height * size].reshape(height, -1),
            **{name: whole[row : row + height] for name, whole in measures._asdict().items()},
        }

    filled = np.argwhere(blocks.heights).tolist()
    threads = Threads(threads.worth(_WORK_PER_RULE * n_rules))
    threads.map(write, range(len(finds)))
    return stacked_frame(vocabulary, filled, columns, n_rules, threads)


def _new_measures(n_rules: int) -> Measures:
    return Measures(np.empty(n_rules, np.int64), *np.empty((4, n_rules)))


@kernel
def _write(
    level: Level,
    notes: Array,
    cells: Array,
    n_baskets: int,
    left: _Side,
    right: _Side,
    measures: Measures,
    next_row: Array,
) -> None:
    """Write each noted rule to the next place for its size. Item i is written as `cells[i]`."""
    everything = (1 << level.sets.shape[1]) - 1
    for note in notes:
        chosen, count = np.int64(note.chosen), level.counts[note.row]
        size = unsigned(popcount(chosen))
        _write_side(left, size, level.sets, note.row, everything ^ chosen, cells)
        _write_side(right, size, level.sets, note.row, chosen, cells)
        row = unsigned(next_row[size])
        next_row[size] += 1
        support, confidence, lift, leverage = ratios(
            n_baskets, count, np.int64(note.antecedent), np.int64(note.consequent)
        )
        measures.count[row], measures.support[row] = count, support
        measures.confidence[row], measures.lift[row] = confidence, lift
        measures.leverage[row] = leverage


@inline
def _write_side(side: _Side, size: int, sets: Array, row: int, marks: Any, cells: Array) -> None:
    start = end = side.next_cell[size]
    while marks != 0:
        side.cells[unsigned(end)] = cells[sets[row, unsigned(lowest_bit(marks))]]
        marks = without_lowest_bit(marks)
        end += 1
    for cell in side.added:
        hole = end
        while hole > start and side.cells[hole - 1] > cell:
            side.cells[hole] = side.cells[hole - 1]
            hole -= 1
        side.cells[hole] = cell
        end += 1
    side.next_cell[size] = end
