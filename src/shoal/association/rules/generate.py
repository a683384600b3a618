"""From frequent itemsets to the table of their rules.

Rules are counted before any is stored, so that too many are refused at no cost in memory, and each
thread writes straight to its rows of the result. Rules with sides of the same two lengths form a
block, whose sides are matrices. Blocks go by the length of the itemset, then of the consequent.
"""

import threading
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


class _Starts(NamedTuple):
    """Where things start among the rows, the antecedents' cells and the consequents' cells."""

    row: Array
    antecedent: Array
    consequent: Array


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

    n_rules = np.zeros((len(levels) + 1, len(levels) + 1), np.int64)
    earlier = np.empty_like(sizes)
    for number, task in enumerate(splitter.tasks):
        earlier[number] = n_rules[task.level.sets.shape[1]]
        n_rules[task.level.sets.shape[1]] += sizes[number]
    length, size = np.indices(n_rules.shape)
    widths = np.stack([np.ones_like(size), length - size, size])
    blocks = np.stack([starts_of((n_rules * width).ravel()) for width in widths])
    output = _allocate(vocabulary.cells, *blocks[:, -1])
    blocks = blocks[:, :-1].reshape(widths.shape)

    def starts(number: int) -> _Starts:
        level = splitter.tasks[number].level.sets.shape[1]
        return _Starts(*(blocks[:, level] + earlier[number] * widths[:, level]))

    splitter.write(output, {int(task): starts(task) for task in np.flatnonzero(sizes.any(axis=1))})

    def table(block: tuple[int, int]) -> pl.DataFrame:
        height, first = n_rules[block], _Starts(*blocks[:, *block])

        def side(cells: Array, start: int, width: int) -> pl.Series:
            return vocabulary.lists(cells[start:][: height * width].reshape(height, width))

        length, size = block
        columns = {
            "antecedent": side(output.antecedents, int(first.antecedent), length - size),
            "consequent": side(output.consequents, int(first.consequent), size),
        }
        for name, values in output.measures._asdict().items():
            columns[name] = pl.Series(values[first.row :][:height])
        return pl.DataFrame(columns)

    filled = [(length, size) for length, size in np.argwhere(n_rules).tolist()]
    return pl.concat(splitter.threads.map(table, filled)) if filled else _no_rules(vocabulary)


def _allocate(cells: Array, n_rules: int, n_antecedent: int, n_consequent: int) -> Output:
    measures = Measures(np.empty(n_rules, np.int64), *np.empty((4, n_rules)))
    sides = np.empty(n_antecedent, cells.dtype), np.empty(n_consequent, cells.dtype)
    return Output(cells, *sides, measures, *np.zeros((3, 0), np.int64))


def _no_rules(vocabulary: Vocabulary) -> pl.DataFrame:
    side = pl.Series(dtype=pl.List(vocabulary.dtype))
    measures = _allocate(vocabulary.cells, 0, 0, 0).measures._asdict()
    return pl.DataFrame({"antecedent": side, "consequent": side, **measures})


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
            if n_found > self.max_results:
                raise TooLargeError(
                    f"There are more than {self.max_results:,} rules. Raise `min_support`, "
                    "`min_count`, `min_confidence` or `min_lift`, or limit their length with "
                    "`max_len` or `max_consequent`. If memory allows, raise `max_results`."
                )
            report(Progress("Finding rules", n_done, len(self.tasks)))
            return sizes

        sizes = self.threads.map(count_task, self.tasks, self.stop if self.shared else None)
        return np.array(sizes, np.int64).reshape(len(self.tasks), self.n_sizes)

    def write(self, output: Output, starts: dict[int, _Starts]) -> None:
        """Write the rules of each numbered task from its starts on."""

        def write_task(number: int) -> None:
            row, antecedent, consequent = starts[number]
            own = output._replace(
                next_row=row, next_antecedent=antecedent, next_consequent=consequent
            )
            self._split(self.tasks[number], own, self.max_results)

        self.threads.map(write_task, list(starts), self.stop if self.shared else None)

    def _split(self, task: _Task, output: Output, room: int) -> None:
        path = Path(*np.zeros((4, self.n_sizes), np.int64))
        split_sets(*task, self.lookup, self.criteria, path, output, room, self.stop)
