"""RARM's trie as a public object: baskets that know the count of every pair of their items."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import polars as pl

from shoal.association.baskets import Baskets, as_baskets, held_rows
from shoal.association.itemsets.rarm import build_trie, merge_tries
from shoal.association.rows import Rows
from shoal.association.vocabulary import Encoded, Vocabulary, encode_column
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.errors import InputError
from shoal.tables.wording import counted


class SupportTrie:
    """The count of every item and every pair of items, kept up to date as baskets arrive.

    It needs no threshold. Give it to `frequent_itemsets` in place of baskets, with any threshold
    and as often as you like: RARM then reads the sets of one and two items from it, with no scan.
    It keeps the baskets too, for longer sets.

    Parameters
    ----------
    baskets
        `Baskets`, or anything that `Baskets.from_lists` takes. By default there are none yet.
    n_jobs
        The number of threads, by default one for each core. It never changes the result.

    Attributes
    ----------
    baskets
        All the baskets so far.

    Examples
    --------
    >>> from shoal import frequent_itemsets
    >>> trie = SupportTrie([["bread", "milk"], ["tea"]])
    >>> trie.add([["bread", "milk", "jam"]])
    <SupportTrie: 3 baskets, 4 items, 3 pairs>
    >>> len(frequent_itemsets(trie, min_count=2))
    3
    """

    def __init__(
        self, baskets: Baskets | Iterable[Iterable[Any]] = (), *, n_jobs: int | None = None
    ) -> None:
        self._threads = Threads(n_jobs)
        self.baskets = as_baskets(baskets)
        self.pairs = build_trie(_rows(self.baskets), self.baskets.counts, self._threads)

    def add(self, baskets: Baskets | Iterable[Iterable[Any]]) -> Self:
        """Count more baskets, which may have new items, and return this same trie."""
        known, more = self.baskets, as_baskets(baskets)
        codes, vocabulary = _joint_vocabulary(known.vocabulary, more.vocabulary)
        more = Baskets(Encoded(_rows(more), codes[known.n_items :], vocabulary))
        added = build_trie(_rows(more), more.counts, self._threads)
        pairs = merge_tries(self.pairs, codes[: known.n_items], added)
        old, new = _rows(known), _rows(more)
        rows = Rows(
            np.append(old.starts[:-1], old.starts[-1] + new.starts),
            np.append(codes[old.codes], new.codes),
        )
        self.baskets, self.pairs = Baskets(Encoded(rows, vocabulary.codes, vocabulary)), pairs
        return self

    def __len__(self) -> int:
        return len(self.baskets)

    def __repr__(self) -> str:
        sizes = len(self), self.baskets.n_items, len(self.pairs.entries)
        return f"<SupportTrie: {', '.join(map(counted, sizes, ('basket', 'item', 'pair')))}>"


def _rows(baskets: Baskets) -> Rows:
    return held_rows(baskets, "A SupportTrie")


def _joint_vocabulary(known: Vocabulary, more: Vocabulary) -> tuple[Array, Vocabulary]:
    """Return the code of each item of the one and then of the other, among the items of both."""
    labels = [vocabulary.labels for vocabulary in (known, more) if len(vocabulary)] or [more.labels]
    first, last = labels[0].dtype, labels[-1].dtype
    if first != last and not (first.is_numeric() and last.is_numeric()):
        raise InputError(
            f"The trie's items are of type {first}, but the new ones are of type {last}. "
            "Make them all text or all integers."
        )
    frames = [column.to_frame("item") for column in labels]
    return encode_column(pl.concat(frames, how="vertical_relaxed")["item"])
