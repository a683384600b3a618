"""The methods that hold every distance in one square table: PAM and FasterPAM."""

import numpy as np

from shoal.cluster.medoids.fasterpam import swap_first
from shoal.cluster.medoids.pam import build, swap_best
from shoal.cluster.medoids.search import Ending, Search
from shoal.cluster.medoids.swaps import cover_of
from shoal.compute.arrays import Array, frozen
from shoal.compute.memory import require_memory
from shoal.compute.threads import Threads
from shoal.distance.objects import Given, Objects
from shoal.distance.pairwise import fits_float32
from shoal.distance.tables import distance_table, square_table

_MOST_ROWS_IN_FLOAT64 = 500
# The square of a shorter distance is near the end of float32's range.
_SHORTEST_IN_FLOAT32 = 1e-18
_ROWS_TO_PROBE = 32


def _has_tiny_gaps(points: Objects) -> bool:
    """Say whether some of a few rows are too close for float32, however large their numbers."""
    if points.on_sphere:
        # There such gaps are rounding, between rows of one direction.
        return False
    few = points[:: len(points) // _ROWS_TO_PROBE + 1]
    gaps = distance_table(few, few, Threads(1), np.float64)
    return bool(gaps[gaps < _SHORTEST_IN_FLOAT32].any())


def search_dtype(objects: Objects) -> np.dtype[np.floating]:
    """Return the type in which to hold distances: float32 where size matters and range allows."""
    if isinstance(objects, Given):
        return objects.dtype
    narrow = len(objects) > _MOST_ROWS_IN_FLOAT64 and fits_float32(objects)
    return np.dtype(np.float32 if narrow and not _has_tiny_gaps(objects) else np.float64)


def square_of(objects: Objects, method: str, threads: Threads) -> Array:
    """Return the table that `method` searches, or refuse it if there is no room."""
    n_rows = len(objects)
    if isinstance(objects, Given) and objects.values.size == len(objects.starts) ** 2 == n_rows**2:
        return frozen(objects.values.reshape(n_rows, n_rows))
    dtype = np.dtype(np.float64) if method == "pam" else search_dtype(objects)
    require_memory(
        n_rows**2 * dtype.itemsize,
        f"{'PAM' if method == 'pam' else 'FasterPAM'} on {n_rows:,} rows",
        "Use `method='sampled'`, which needs little.",
    )
    return frozen(square_table(objects, threads, dtype))


def search_table(square: Array, method: str, search: Search) -> Ending:
    """Run PAM or FasterPAM from one start."""
    if not isinstance(search.init, str):
        medoids = search.init
    elif search.init == "build":
        medoids = build(square, search.weights, search.n_clusters, search.threads)
    else:
        medoids = search.rng.choice(len(square), search.n_clusters, replace=False)
    cover = cover_of(square, medoids, search.weights, search.threads)
    search.announce(cover)
    if method == "pam":
        ending = swap_best(square, cover, search)
        if not search.refine:
            return ending
    return swap_first(square, cover, search)
