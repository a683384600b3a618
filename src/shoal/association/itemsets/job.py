"""What a miner is asked to do."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from shoal.association.spread.rows import height, size_counts
from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array, frozen
from shoal.compute.threads import Threads
from shoal.errors import TooLargeError

if TYPE_CHECKING:
    from shoal.association.itemsets.pairs import Pairs

_PAST_ANY_LIMIT = 100


class Job(NamedTuple):
    """A request for the itemsets of one kind.

    Item i is in `counts[i]` of the baskets, and is to be written as `cells[i]`, which ascend.
    `pairs` has the count of every pair of items, if the baskets came with them. The `baskets` are
    `Rows`, or else `SpreadRows`, which only `engine.run` takes.
    """

    baskets: Any
    counts: Array
    cells: Array
    limits: Limits
    threads: Threads
    kind: str = "all"
    check_certain_rules: Callable[[float], None] = lambda _: None
    pairs: "Pairs | None" = None

    @property
    def n_baskets(self) -> int:
        return height(self.baskets)

    @property
    def wants_baskets(self) -> bool:
        """Whether the sets are just the baskets that no other contains, which need no search."""
        return self.kind == "maximal" and self.limits.min_count == 1

    def frequent_items(self) -> Array:
        """Return the codes of the frequent items, from the commonest down."""
        frequent = np.flatnonzero(self.counts >= self.limits.min_count)
        return frequent[np.argsort(-self.counts[frequent], kind="stable")]

    def most_itemsets(self) -> float:
        """Return a quick upper bound on the number of frequent itemsets."""
        sizes = size_counts(self.baskets)
        subsets = sizes @ np.exp2(np.arange(len(sizes)).clip(max=_PAST_ANY_LIMIT))
        n_items = min(len(self.frequent_items()), _PAST_ANY_LIMIT)
        return float(min(2.0**n_items, subsets / self.limits.min_count))

    def with_limits(self, **limits: int) -> "Job":
        return self._replace(limits=self.limits._replace(**limits))

    def in_codes(self) -> "Job":
        """Return the same job, but with each item written as its code."""
        return self._replace(cells=frozen(np.arange(len(self.counts), dtype=np.uint32)))

    def check_size(self, n_itemsets: float) -> None:
        """Refuse the job if it is known to have at least so many itemsets, and that is too many."""
        if n_itemsets <= self.limits.max_results:
            return
        noun = "itemsets" if self.kind == "all" else f"{self.kind} itemsets"
        shorter = "limit their length with `max_len`"
        cures = {
            "all": f"{shorter}, or ask for only the closed or maximal ones with `kind`",
            "closed": f"{shorter}, or ask for only the maximal ones with `kind`",
            "maximal": f"or {shorter}. No other `kind` has fewer",
        }
        raise TooLargeError(
            f"More than {self.limits.max_results:,} {noun} are in at least "
            f"{self.limits.min_count:,} of the baskets. Raise `min_support` or `min_count`, "
            f"{cures[self.kind]}. If memory allows, raise `max_results`."
        )
