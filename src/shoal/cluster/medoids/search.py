"""What every search for medoids is given, what it tells an observer, and what it hands back."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shoal.cluster.medoids.cover import Cover
from shoal.compute.arrays import Array
from shoal.compute.threads import Threads
from shoal.distance.objects import Objects


class MedoidsTask(NamedTuple):
    """The first event of a fit, whose last is its `MedoidsFit`. Rows of no weight have no say."""

    objects: Objects
    weights: Array
    n_clusters: int
    method: str
    start: str
    """One of "build", "random" and "given"."""
    refine: bool


class Step(NamedTuple):
    """An event: the medoids, as row numbers, after a swap of PAM or a round of another method.

    Each start begins at `number` 0. The loss is that of all the rows.
    """

    number: int
    medoids: Array
    loss: float


class Search(NamedTuple):
    """One start's task, over rows whose weights are all above zero."""

    weights: Array
    n_clusters: int
    init: str | Array
    """The starting medoids, or else "build" or "random"."""
    refine: bool
    max_iter: int
    rng: np.random.Generator
    threads: Threads
    announce: Callable[[Cover], None]
    """Called at the start, and after each step that lowers the loss."""

    def quietly(self) -> "Search":
        """Return the same task for work on the side, which observers are not to see."""
        return self._replace(announce=lambda _: None)


class Ending(NamedTuple):
    """Where a search stopped."""

    cover: Cover
    n_iter: int
    converged: bool
