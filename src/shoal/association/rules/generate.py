"""From frequent itemsets to the table of their rules.

Rules are counted before any is stored, so that too many are refused at no cost in memory, and each
thread writes straight to its rows of the result. Rules with sides of the same two lengths form a
block, whose sides are matrices. Blocks go by the length of the itemset, then of the consequent.
"""

import threading
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from shoal.association.itemsets.levels import Level
from shoal.association.rows import starts_of
from shoal.association.rules.lookup import build_lookup
from shoal.association.rules.splits import Criteria, Measures, Output, Path, split_sets
from shoal.association.vocabulary import Vocabulary
from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.observer import Progress, report
from shoal.compute.threads import Threads, stop_flag
from shoal.errors import TooLargeError

_SETS_PER_TASK = 16_384

# With no more possible rules than this, the work is over before another thread could wake.
_RULES_TO_SHARE = 50_000


class _Task(NamedTuple):
    """Some itemsets of one length, and a mark on each that may have rules."""

    level: Level
    fruitful: Array

    @property
    def length(self) -> int:
        return int(self.level.sets.shape[1])


class _Blocks:
    """Where the rules of each task go, given their numbers by the size of the consequent.

    A place has three parts: among the rows, the antecedents' cells and the consequents' cells.
    """

    def __init__(self, tasks: list[_Task], sizes: Array) -> None:
        self.heights = np.zeros((sizes.shape[1], sizes.shape[1]), np.int64)
        self._earlier = []
        for task, own in zip(tasks, sizes, strict=True):
            self._earlier.append((task.length, self.heights[task.length].copy()))
            self.heights[task.length] += own
        length, size = np.indices(self.heights.shape)
        self._widths = np.stack([np.ones_like(size), length - size, size])
        bounds = np.stack([starts_of((self.heights * width).ravel()) for width in self._widths])
        self._starts = bounds[:, :-1].reshape(self._widths.shape)
        self.ends = bounds[:, -1]

    def starts_of_task(self, number: int) -> Array:
        """Return the place of a task's first rule with each size of consequent."""
        length, earlier = self._earlier[number]
        starts: Array = self._starts[:, length] + earlier * self._widths[:, length]
        return starts

    def table(self, output: Output, vocabulary: Vocabulary, block: Sequence[int]) -> pl.DataFrame:
        """Return the rules with one length of itemset and one of consequent."""
        length, size = block
        height = self.heights[length, size]
        row, left, right = self._starts[:, length, size]

        def side(cells: Array, width: int) -> pl.Series:
            return vocabulary.lists(cells[: height * width].reshape(height, width))

        return pl.DataFrame(
            {
                "antecedent": side(output.antecedents[left:], length - size),
                "consequent": side(output.consequents[right:], size),
                **{name: whole[row:][:height] for name, whole in output.measures._asdict().items()},
            }
        )


def rules_table(
    levels: list[Level],
    vocabulary: Vocabulary,
    criteria: Criteria,
    max_results: int,
    threads: Threads,
) -> pl.DataFrame:
    """Return the rules of `levels`, which hold the codes of all frequent itemsets."""
    splitter = _Splitter(levels, vocabulary, criteria, max_results, threads)
    sizes = splitter.count()
    if not sizes.any():
        side = pl.Series(dtype=pl.List(vocabulary.dtype))
        measures = splitter.nowhere.measures._asdict()
        return pl.DataFrame({"antecedent": side, "consequent": side, **measures})
    blocks = _Blocks(splitter.tasks, sizes)
    output = _allocate(vocabulary.cells, *blocks.ends)
    splitter.write(output, blocks)
    filled = np.argwhere(blocks.heights).tolist()
    return pl.concat(splitter.threads.map(partial(blocks.table, output, vocabulary), filled))


def check_size(n_rules: float, max_results: int) -> None:
    """Refuse a result that is known to have at least `n_rules` rules, if that is too many."""
    if n_rules > max_results:
        raise TooLargeError(
            f"There are more than {max_results:,} rules. Raise `min_support`, `min_count`, "
            "`min_confidence` or `min_lift`, or limit their length with `max_len` or "
            "`max_consequent`. If memory allows, raise `max_results`."
        )


def _allocate(cells: Array, n_rules: int, n_antecedent: int, n_consequent: int) -> Output:
    measures = Measures(np.empty(n_rules, np.int64), *np.empty((4, n_rules)))
    sides = np.empty(n_antecedent, cells.dtype), np.empty(n_consequent, cells.dtype)
    return Output(cells, *sides, measures, *np.zeros((3, 0), np.int64))


class _Splitter:
    """Runs the kernel over all itemsets: once to count their rules, and once to write them."""

    def __init__(
        self,
        levels: list[Level],
        vocabulary: Vocabulary,
        criteria: Criteria,
        max_results: int,
        threads: Threads,
    ) -> None:
        possible = sum(len(level.counts) << level.sets.shape[1] for level in levels)
        self.shared = possible > _RULES_TO_SHARE
        self.threads = threads if self.shared else Threads(1)
        self.lookup = build_lookup(levels[:-1], self.threads)
        self.tasks = [
            _Task(Level(sets[span], counts[span]), np.ones(span.stop - span.start, np.bool_))
            for sets, counts in levels[1:]
            for span in spans(len(counts), _SETS_PER_TASK)
        ]
        self.n_sizes = len(levels) + 1
        self.nowhere = _allocate(vocabulary.cells, 0, 0, 0)
        self.criteria = criteria
        self.max_results = max_results
        self.stop = stop_flag()
        self.lock = threading.Lock()

    def count(self) -> Array:
        """Return each task's number of rules, by the size of the consequent."""
        n_found = n_done = 0

        def count_task(task: _Task) -> Array:
            nonlocal n_found, n_done
            sizes = np.zeros(self.n_sizes, np.int64)
            self._split(task, self.nowhere._replace(next_row=sizes), self.max_results - n_found)
            with self.lock:
                n_found += int(sizes.sum())
                n_done += 1
            check_size(n_found, self.max_results)
            report(Progress("Finding rules", n_done, len(self.tasks)))
            return sizes

        sizes = self.threads.map(count_task, self.tasks, self.stop if self.shared else None)
        return np.array(sizes, np.int64).reshape(len(self.tasks), self.n_sizes)

    def write(self, output: Output, blocks: _Blocks) -> None:
        """Write each task's rules to their places in `output`."""

        def write_task(number: int) -> None:
            row, antecedent, consequent = blocks.starts_of_task(number)
            own = output._replace(
                next_row=row, next_antecedent=antecedent, next_consequent=consequent
            )
            self._split(self.tasks[number], own, self.max_results)

        numbers = [number for number, task in enumerate(self.tasks) if task.fruitful.any()]
        self.threads.map(write_task, numbers, self.stop if self.shared else None)

    def _split(self, task: _Task, output: Output, room: int) -> None:
        path = Path(*np.zeros((4, self.n_sizes), np.int64))
        split_sets(*task, self.lookup, self.criteria, path, output, room, self.stop)
