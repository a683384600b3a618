"""Sets of items under their own names, and the baskets that they come from."""

from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from shoal.association.baskets import Baskets
from shoal.association.rows import Rows
from shoal.association.rules.wording import item_names
from shoal.report.tracing.board import Board

# An exercise has many more candidates, or rules, than it has baskets.
_LINES_FOR_A_BASKET = 15


def as_set(items: Iterable[object]) -> str:
    """Write items between braces."""
    return "{" + item_names(list(items)) + "}"


class Shop:
    """The baskets that are being mined."""

    def __init__(self, board: Board, baskets: Baskets) -> None:
        self.board, self.baskets = board, baskets
        self.is_small = isinstance(baskets.rows, Rows) and len(baskets) <= board.room()
        self.room = board.room() * (_LINES_FOR_A_BASKET if self.is_small else 1)
        """The most sets, or rules, that one step lists."""
        self._item = cache(baskets.vocabulary.labels.item)

    def items(self, codes: Iterable[int]) -> list[object]:
        """Return the items that `codes` stand for, in the order that results have them."""
        return list(map(self._item, sorted(map(int, codes))))

    def set(self, codes: Iterable[int]) -> str:
        """Write a set of codes."""
        return as_set(self.items(codes))

    def sets(self, rows: Rows) -> list[str]:
        """Write each of some baskets."""
        return [self.set(rows.codes[start:end]) for start, end in pairwise(rows.starts)]
