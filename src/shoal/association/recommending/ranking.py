"""The best few of many items, in a heap whose root is the worst. Ties go to the lower item."""

from shoal.compute.arrays import Array
from shoal.compute.kernel import inline, subroutine


@inline
def _is_worse(item: int, score: float, other: int, other_score: float) -> bool:
    return score < other_score or (score == other_score and item > other)


@inline
def offer(items: Array, scores: Array, n_kept: int, item: int, score: float) -> int:
    """Keep an item if it is among the best `len(items)` so far, and return how many are kept."""
    if n_kept < len(items):
        hole = n_kept
        while hole > 0 and _is_worse(item, score, items[(hole - 1) >> 1], scores[(hole - 1) >> 1]):
            items[hole], scores[hole] = items[(hole - 1) >> 1], scores[(hole - 1) >> 1]
            hole = (hole - 1) >> 1
        items[hole], scores[hole] = item, score
        return n_kept + 1
    if n_kept > 0 and _is_worse(items[0], scores[0], item, score):
        _replace_worst(items, scores, n_kept, item, score)
    return n_kept


@inline
def sort_best(items: Array, scores: Array, n_kept: int) -> None:
    """Put what `offer` has kept in order, the best first."""
    for last in range(n_kept - 1, 0, -1):
        item, score = items[last], scores[last]
        items[last], scores[last] = items[0], scores[0]
        _replace_worst(items, scores, last, item, score)


@subroutine
def _replace_worst(items: Array, scores: Array, n_kept: int, item: int, score: float) -> None:
    hole = 0
    while 2 * hole + 1 < n_kept:
        child = 2 * hole + 1
        if child + 1 < n_kept:
            child += _is_worse(items[child + 1], scores[child + 1], items[child], scores[child])
        if _is_worse(item, score, items[child], scores[child]):
            break
        items[hole], scores[hole] = items[child], scores[child]
        hole = child
    items[hole], scores[hole] = item, score
