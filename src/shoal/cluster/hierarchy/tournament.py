"""Which of some scores is the least, kept up as they change, in logarithmic time.

`winners` is a heap-numbered tree: score i stands at `len(scores) + i`, and each node holds the
number of the least score below it. Of equal scores, the first wins.
"""

import numpy as np

from shoal.compute.arrays import Array
from shoal.compute.bits import unsigned
from shoal.compute.kernel import inline, kernel
from shoal.compute.vector_math import select

FINAL = 1
"""The node that holds the number of the least score of all."""


@inline
def _play(winners: Array, scores: Array, node: int) -> None:
    one, other = winners[unsigned(2 * node)], winners[unsigned(2 * node + 1)]
    first, second = min(one, other), max(one, other)
    upset = scores[unsigned(second)] < scores[unsigned(first)]
    winners[unsigned(node)] = select(upset, second, first)


@inline
def replay(winners: Array, scores: Array, changed: int) -> None:
    """Take note of the score that has `changed`."""
    node = (len(scores) + changed) >> 1
    while node:
        _play(winners, scores, node)
        node >>= 1


@kernel
def _play_all(winners: Array, scores: Array) -> None:
    for node in range(len(scores) - 1, 0, -1):
        _play(winners, scores, node)


def new_tournament(scores: Array) -> Array:
    """Return the `winners` among float64 `scores`."""
    winners = np.arange(-len(scores), len(scores))
    _play_all(winners, scores)
    return winners
