"""The trace of a search for itemsets: the levels of a level-wise miner, and what was found."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from shoal.association.events import Mining, Narrowed
from shoal.association.itemsets.levels import size_of
from shoal.association.itemsets.levelwise import Candidates, LevelCounted
from shoal.association.itemsets.partition import PartMined
from shoal.association.results import Itemsets, Rules
from shoal.association.rows import MISSING, Rows
from shoal.compute.arrays import Array
from shoal.report.tracing.board import Board, number
from shoal.report.tracing.items import Shop, as_set
from shoal.tables.wording import counted

_NAMES = {
    "auto": "Depth-first search",
    "apriori": "Apriori",
    "fpgrowth": "FP-growth",
    "eclat": "Eclat",
    "charm": "CHARM",
    "partition": "Partition",
    "rarm": "RARM",
    "ais": "AIS",
    "setm": "SETM",
}
_JOINING = "join two frequent sets that differ only in their last item, prune, and count"
# Where the candidates of a level come from.
_SOURCES = {
    "apriori": _JOINING,
    "rarm": _JOINING,
    "partition": "count, in all the baskets, the sets that were frequent in some part",
    "ais": "extend each frequent set by the later frequent items of each basket that holds it",
    "setm": "join the frequent sets with their baskets' later frequent items, sort, and count",
}


class ItemsetsTrace:
    """Follows one search."""

    def __init__(self, board: Board, mining: Mining) -> None:
        self._board, self._mining = board, mining
        self.shop = Shop(board, mining.baskets)
        self._last: LevelCounted | None = None
        self._frequent: dict[frozenset[Any], int] = {}
        self._n_parts = self._n_frequent = 0
        n_baskets, least = len(mining.baskets), mining.limits.min_count
        wanted = f"in at least {least:,} of them, a support of {number(least / max(n_baskets, 1))}"
        if mining.top is not None and least == 1:
            wanted = f"that are the {mining.top:,} most frequent"
        board.heading(
            f"{_NAMES[mining.algorithm]}: {counted(n_baskets, 'basket')}, for the sets {wanted}"
        )
        if self.shop.is_small and isinstance(rows := mining.baskets.rows, Rows):
            baskets = enumerate(self.shop.sets(rows), 1)
            board.table(["basket", "items"], [(str(place), own) for place, own in baskets], "><")
        else:
            board.offer_detail(n_baskets)
        if (most := int(mining.baskets.counts.max(initial=0))) < least:
            board.say(f"No item is that frequent. The commonest is in {most:,}.")
        elif mining.algorithm not in _SOURCES:
            board.hint("It has no levels of candidates. To see those, give `algorithm='apriori'`.")

    def __call__(self, event: object) -> None:
        match event:
            case Narrowed():
                self._close_levels()
                self._board.heading(
                    f"Rules with {self.shop.set(event.items)} come from the "
                    f"{counted(event.n_baskets, 'basket')} that hold it, among their other items"
                )
            case PartMined():
                self._part(event)
            case LevelCounted():
                self._level(event)
            case Itemsets():
                self._close_levels()
                self._result(event)
            case Rules():
                self._close_levels()

    def _part(self, part: PartMined) -> None:
        board, shop = self._board, self.shop
        self._n_parts += 1
        size = counted(len(part.baskets.starts) - 1, "basket")
        board.heading(
            f"Part {self._n_parts}: {size}, whose share of the count is {part.min_count:,}"
        )
        found = counted(n_sets := size_of(part.levels), "set")
        if shop.is_small:
            board.say(f"Baskets: {' '.join(shop.sets(part.baskets))}")
        if 0 < n_sets <= shop.room:
            sets = (own for level in part.levels for own in sorted(level.sets.tolist()))
            found = " ".join(map(shop.set, sets))
        board.say(f"Frequent here: {found}")

    def _level(self, level: LevelCounted) -> None:
        board = self._board
        if level.length == 1:
            self._close_levels()
            source, least = "count each item", level.limits.min_count
            if least != self._mining.limits.min_count or self._mining.top is not None:
                source += f", for a count of at least {least:,}"
        elif level.length == 2 and level.algorithm == "rarm":
            source = "read the frequent pairs from the trie, with no scan"
        elif level.length == 2 and level.algorithm == "apriori":
            source = "count each pair of frequent items"
        else:
            source = _SOURCES[level.algorithm]
        self._last = level
        self._n_frequent += level.n_frequent
        board.heading(f"Level {level.length}: {source}")
        if level.candidates is not None and level.n_candidates <= self.shop.room:
            self._show_candidates(level, level.candidates)
        pruned = f"{level.n_pruned:,} pruned, " if level.n_pruned else ""
        rare = level.n_candidates - level.n_pruned - level.n_frequent
        board.say(
            f"{counted(level.n_candidates, 'candidate')}: {pruned}{rare:,} too rare, "
            f"{level.n_frequent:,} frequent."
        )

    def _show_candidates(self, level: LevelCounted, candidates: Candidates) -> None:
        shop, joins = self.shop, level.length > 2 and _SOURCES[level.algorithm] == _JOINING
        lines, least = [], level.limits.min_count
        for codes, count, spare in zip(*candidates, strict=True):
            if spare != MISSING:
                verdict = ["", f"pruned, as {shop.set(codes[codes != spare])} is not frequent"]
            else:
                verdict = [f"{count:,}", "frequent" if count >= least else "too rare"]
            if count >= least:
                self._frequent[frozenset(shop.items(codes))] = int(count)
            lines.append(
                [shop.set(codes), *self._parents(codes, joins and level.by_name), *verdict]
            )
        if joins and not level.by_name:
            self._board.say("For the joins, items are in order of their counts, the rarest first.")
        middle = ["joined from"] * (len(lines[0]) - 3)
        self._board.table(
            ["candidate", *middle, "count", ""], lines, "<" * (1 + len(middle)) + "><"
        )

    def _parents(self, codes: Array, known: bool) -> list[str]:
        if not known:
            return []
        return [f"{self.shop.set(codes[:-1])} + {self.shop.set(np.delete(codes, -2))}"]

    def _close_levels(self) -> None:
        """Say why there is no further level."""
        last, self._last = self._last, None
        if last is not None and last.n_frequent:
            longer = f"sets of {last.length + 1} items"
            if last.length >= last.limits.max_len:
                self._board.say(f"No {longer} are wanted.")
            else:
                self._board.say(f"These give no candidates for {longer}.")

    def _result(self, found: Itemsets) -> None:
        board, kind, frame = self._board, self._mining.kind, found.to_polars()
        noun = f"{'frequent' if kind == 'all' else kind} itemset"
        board.heading(f"Result: {counted(len(found), noun)}")
        is_explained = self.shop.is_small and kind != "all" and self._mining.top is None
        if is_explained and 0 < len(self._frequent) == self._n_frequent:
            board.table(["frequent set", "count", ""], self._verdicts(frame), "<><")
            return
        lengths = frame["itemset"].list.len()
        for length, n_sets in lengths.value_counts().sort("itemset").rows():
            sets = counted(n_sets, "set")
            if self.shop.is_small and len(found) <= self.shop.room:
                own = sorted(frame.filter(lengths == length)["itemset"].to_list())
                sets = " ".join(map(as_set, own))
            board.say(f"Of {counted(length, 'item')}: {sets}")

    def _verdicts(self, found: pl.DataFrame) -> Iterator[list[str]]:
        """Say of each frequent set that it is of the kind wanted, or which set absorbs it."""
        kind, kept = self._mining.kind, set(map(frozenset, found["itemset"].to_list()))
        for items, count in self._frequent.items():
            if len(items) > self._mining.limits.max_len:
                continue
            verdict = kind if items in kept else f"not {kind}"
            for other, its_count in self._frequent.items():
                if (
                    items not in kept
                    and items < other
                    and (kind == "maximal" or its_count == count)
                ):
                    has = "is frequent" if kind == "maximal" else "has the same count"
                    verdict += f", as {as_set(sorted(other))} {has}"
                    break
            yield [as_set(sorted(items)), f"{count:,}", verdict]
