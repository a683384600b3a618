"""Fisher's exact test, one-sided: the chance of so many shared baskets if two sides are unrelated.

The hypergeometric tail is summed from its largest term outward, each term from the one before, so
a test costs a few logarithms and at most some standard deviations' worth of multiplications.
"""

from math import exp, lgamma

import numpy as np

from shoal.compute.arrays import Array, frozen
from shoal.compute.kernel import inline, kernel

_NEGLIGIBLE = 1e-17


def fisher_tail(n: int | Array, both: Array, x: Array, y: Array) -> Array:
    """Return the chance that `x` and `y` of `n` baskets, drawn at random, share `both` or more."""
    chances = np.empty(len(both))
    totals = frozen(np.full(len(both), n, np.int64))
    _tails(totals, frozen(both, np.int64), frozen(x, np.int64), frozen(y, np.int64), chances)
    return chances


@kernel
def _tails(totals: Array, shared: Array, lefts: Array, rights: Array, chances: Array) -> None:
    for row in range(len(chances)):
        n, both, x, y = totals[row], shared[row], lefts[row], rights[row]
        # Products are floats, as `n` may stand for far more baskets than there are.
        if float(both) * n > float(x) * y:
            chances[row] = _falling_tail(n, both, min(x, y), max(x, y))
        elif both <= max(0, x + y - n):
            chances[row] = 1.0
        else:
            # To share fewer than `both` with y is to share more than `x - both` with the rest.
            chances[row] = 1 - _falling_tail(n, x - both + 1, x, n - y)


@inline
def _falling_tail(n: int, both: int, x: int, y: int) -> float:
    """Sum the chances of `both` and more, which is above the expected number."""
    first = _log_choose(y, both) + _log_choose(n - y, x - both) - _log_choose(n, x)
    term = total = 1.0
    while term > _NEGLIGIBLE * total:
        term *= (float(x - both) * (y - both)) / ((both + 1.0) * (n - x - y + both + 1))
        total += term
        both += 1
    return min(exp(first) * total, 1.0)


@inline
def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1.0) - lgamma(k + 1.0) - lgamma(n - k + 1.0)
