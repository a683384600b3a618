"""Finding the few giant baskets that outweigh the others."""

from typing import NamedTuple

import numpy as np

from shoal.association.baskets import Baskets
from shoal.association.spread.rows import size_counts

_GIANT_SHARE = 0.01
_DOMINANT_SHARE = 1 / 3


class Giants(NamedTuple):
    """So many baskets have over `size` items, and supply that `share` of all pairs of items."""

    n_baskets: int
    size: int
    share: float


def dominant_giants(baskets: Baskets) -> Giants | None:
    """Return the largest hundredth of the baskets, if those outweigh very many of the others."""
    n, heights = len(baskets), size_counts(baskets.rows)
    if n < 2:
        return None
    size = int(np.searchsorted(heights.cumsum(), n - max(int(_GIANT_SHARE * n), 1)))
    sizes = np.arange(len(heights))
    pairs, n_giants = heights * sizes * (sizes - 1.0), int(heights[size + 1 :].sum())
    share = float(pairs[size + 1 :].sum() / max(pairs.sum(), 1))
    # Among a few baskets, or baskets of one item, an ordinary one can supply most pairs.
    dominant = share >= max(_DOMINANT_SHARE, 10 * n_giants / n) and sizes[-1] >= 20
    return Giants(n_giants, size, share) if dominant else None
