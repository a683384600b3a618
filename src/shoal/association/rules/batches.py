"""Frequent itemsets as batches that can be walked again, so that they need not all be in memory.

The default miner's tape is several times smaller than the itemsets that it stands for. A long one
is cut into pieces, each of which is expanded when it is wanted, and a very long one is not kept at
all, but searched for again. A piece starts with the records of its first set's prefixes, whose own
itemsets are then passed over.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from shoal.association.itemsets.eclat import new_search
from shoal.association.itemsets.engine import run
from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level
from shoal.association.itemsets.runs import Search, run_search
from shoal.association.itemsets.tape import HEADER, Tape, count_sets, expand, trimmed
from shoal.association.itemsets.workspace import FINISHED, LONGEST, NEEDS_ROOM
from shoal.association.spread.rows import SpreadRows, at_hand
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, kernel
from shoal.errors import TooLargeError

_BYTES_AT_ONCE = 56_000_000
_SETS_ON_TAPE = 2_500_000
_SETS_PER_PIECE = 300_000


class RuleJob(Job):
    """A search for the itemsets that rules are made of, for which no other kind will do."""

    def check_size(self, n_itemsets: float) -> None:
        if n_itemsets > self.limits.max_results:
            raise TooLargeError(
                f"The rules would be made from more than {self.limits.max_results:,} itemsets. "
                "Raise `min_support` or `min_count`, limit their length with `max_len`, or allow "
                "fewer items with `consequent` or `ignore_items`. If memory allows, raise "
                "`max_results`."
            )


class Batches(NamedTuple):
    """There are `sizes[k]` sets of length k, counting the empty set. A batch is a few levels."""

    sizes: Array
    walk: Callable[[], Iterator[list[Level]]]


class _Path(NamedTuple):
    """By length: where the latest record starts, and how many perfect extensions it has in all."""

    starts: Array
    n_perfect: Array


def mine_batches(job: Job, algorithm: str) -> Batches:
    """Find the frequent sets of a job whose cells are codes."""
    if job.n_baskets < job.limits.min_count:
        return Batches(np.zeros(1, np.int64), lambda: iter(()))
    items = job.frequent_items()
    if job.limits.max_len == 0 or len(items) == 0:
        return _in_memory(job, [])
    job = job._replace(baskets=at_hand(job.baskets))
    if algorithm != "auto" or isinstance(job.baskets, SpreadRows):
        return _in_memory(job, run(job, algorithm))

    search, cells = new_search(job, items), job.cells[items]
    try:
        tapes = run_search(_Cautious(*job), search)
    except _TapeTooLongError:
        tapes = []
    counted = tapes or run_search(job, search, keep=False)
    sizes = trimmed(np.sum([tape.sizes for tape in counted], axis=0)).astype(np.int64)
    if tapes and sizes @ (4 * np.arange(len(sizes)) + 8) <= _BYTES_AT_ONCE:
        return _in_memory(job, expand(tapes, cells, job.threads))
    sizes[0] = 1

    def walk() -> Iterator[list[Level]]:
        yield [_empty_set(job)]
        parts = [tape.records for tape in tapes] or _search_again(search)
        yield from map(partial(_expanded, job, cells), _pieces(parts, job.limits))

    return Batches(sizes, walk)


class _TapeTooLongError(Exception):
    pass


class _Cautious(RuleJob):
    """A job that gives up before its tapes take much memory."""

    def check_size(self, n_itemsets: float) -> None:
        super().check_size(n_itemsets)
        if n_itemsets > _SETS_ON_TAPE:
            raise _TapeTooLongError


def _empty_set(job: Job) -> Level:
    return Level(np.zeros((1, 0), np.uint32), np.array([job.n_baskets], np.int64))


def _in_memory(job: Job, levels: list[Level]) -> Batches:
    levels = [_empty_set(job), *levels]
    return Batches(np.array([len(level.counts) for level in levels]), lambda: iter([levels]))


def _search_again(search: Search) -> Iterator[Array]:
    """Yield the records of a search that is known to fit its limits, a piece's worth at a time."""
    space, outcome = search.new_workspace(), None
    space.cursor["first"], space.cursor["last"] = 0, search.n_ranks
    while outcome != FINISHED:
        parts, sizes = [], np.zeros(search.longest + 1)
        while outcome != FINISHED and sizes.sum() < _SETS_PER_PIECE:
            outcome = search.resume(space, sizes)
            parts.append(space.tape[: space.cursor["written"][0]].copy())
            if outcome == NEEDS_ROOM:
                space = search.with_more_room(space)
        yield np.concatenate(parts)


def _pieces(parts: Iterable[Array], limits: Limits) -> Iterator[tuple[Tape, Array]]:
    """Yield pieces of a tape, each with the sizes of the prefixes' records that it starts with."""
    prefixes: dict[int, Array] = {}
    for records in parts:
        while len(records):
            lead = np.concatenate([records[:0], *(prefixes[k] for k in range(1, records[0]))])
            path = _Path(*np.zeros((2, LONGEST + 1), np.int64))
            known, sizes = np.zeros((2, LONGEST + 1))
            _tally(lead, np.inf, limits, path, known)
            path.starts.fill(-1)
            end = _tally(records, float(_SETS_PER_PIECE), limits, path, sizes)
            for length, start in enumerate(path.starts):
                if start >= 0:
                    prefixes[length] = records[start : _end(records, start)].copy()
            yield Tape(np.concatenate([lead, records[:end]]), known + sizes), known
            records = records[end:]


def _expanded(job: Job, cells: Array, piece: tuple[Tape, Array]) -> list[Level]:
    tape, known = piece
    # A view would keep the whole piece in memory for the sake of one level's rules.
    return [
        Level(*(column[int(known[level.length]) :].copy() for column in level))
        for level in expand([tape], cells, job.threads)
    ]


@inline
def _end(records: Array, at: int) -> int:
    end: int = at + HEADER + records[at + HEADER - 1]
    return end


@kernel
def _tally(records: Array, most: float, limits: Limits, path: _Path, sizes: Array) -> int:
    """Add records to `sizes` until they have about `most` sets, and return where they end."""
    at = 0
    while at < len(records) and most > 0:
        length, n_new = records[at], records[at + HEADER - 1]
        path.starts[length], path.n_perfect[length] = at, path.n_perfect[length - 1] + n_new
        extensions = count_sets(sizes, length, path.n_perfect[length], limits)
        # All of a record's sets but one have a perfect extension, so this is an upper bound.
        most -= 1 + extensions
        at = _end(records, at)
    return at
