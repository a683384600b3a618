"""Bottom-up hierarchies: which algorithm serves each linkage, metric and shape of data."""

from typing import Any

import numpy as np

from shoal.cluster.hierarchy.boruvka import boruvka
from shoal.cluster.hierarchy.centroid import centroid
from shoal.cluster.hierarchy.merges import Merges, linkage_matrix
from shoal.cluster.hierarchy.prim import prim
from shoal.cluster.hierarchy.spanning import spanning_tree
from shoal.cluster.hierarchy.stored import RULES, link_stored
from shoal.cluster.hierarchy.ward import ward
from shoal.compute.arrays import Array, frozen
from shoal.compute.memory import require_memory
from shoal.compute.threads import Threads
from shoal.distance.metrics import Chebyshev, Euclidean, Manhattan
from shoal.distance.objects import Given, Objects, condensed_starts
from shoal.distance.origin import exact_origin
from shoal.distance.tables import condensed_table

METHODS = tuple(RULES)
GEOMETRIC = ("ward", "centroid", "median")
"""The methods that speak of centres, and so need Euclidean distances."""

# For few rows a matrix is the quickest way to run and to compile. Columns slow the other ways more.
_ROWS_FOR_ANY_MATRIX = 300
_ROWS_FOR_EACH_COLUMN = 100
_MOST_ROWS_FOR_ANY_MATRIX = 1500
# With more columns, a tree spares too few distances to make up for working some out again.
_MOST_COLUMNS_FOR_BORUVKA = 24
# While a tree is built again there are two, each with up to two copies of its rows.
_COPIES_IN_TREES = 4.5
_BYTES_FOR_A_ROW = 200


def _suits_a_tree(objects: Objects) -> bool:
    if isinstance(objects, Given) or objects.is_sparse:
        return False
    return isinstance(objects.metric, Euclidean | Manhattan | Chebyshev)


def _is_small(objects: Any) -> bool:
    n_columns = objects.n_columns if _suits_a_tree(objects) else np.inf
    most = min(_ROWS_FOR_ANY_MATRIX + _ROWS_FOR_EACH_COLUMN * n_columns, _MOST_ROWS_FOR_ANY_MATRIX)
    return bool(len(objects) <= most)


def _job(method: str, objects: Objects) -> str:
    return f"{method.capitalize()} linkage of {len(objects):,} rows"


def _rows_for_a_tree(points: Any, method: str) -> Array:
    needed = len(points) * (_COPIES_IN_TREES * 8 * points.n_columns + _BYTES_FOR_A_ROW)
    require_memory(needed, _job(method, points), "Use `method='bisecting'`, or fewer columns.")
    rows: Array = points.rows.astype(np.float64, copy=False)
    if method in GEOMETRIC and (origin := exact_origin(rows)).any():
        return rows - origin
    return rows


def _single_on_sphere(units: Array, blank: Array | None, threads: Threads) -> Merges:
    # Along an axis of their own, the rows with no direction are 1 from all the rest.
    places = units if blank is None else np.column_stack([units, blank])
    merges = boruvka(places, Euclidean(), threads)
    heights = merges.heights / 2
    if blank is not None:
        heights[blank[merges.left] | blank[merges.right]] = 1
    return merges._replace(heights=heights)


def _single(objects: Any, threads: Threads) -> Merges:
    """Return the merges by height."""
    if isinstance(objects, Given):
        return prim(objects.values, objects.starts)
    if _is_small(objects):
        cells = frozen(condensed_table(objects, threads, np.float64))
        return prim(cells, condensed_starts(len(objects)))
    if not _suits_a_tree(objects) or objects.n_columns > _MOST_COLUMNS_FOR_BORUVKA:
        return spanning_tree(objects, threads)
    rows = _rows_for_a_tree(objects, "single")
    if objects.on_sphere:
        return _single_on_sphere(rows, objects.blank, threads).sorted()
    merges = boruvka(rows, objects.metric, threads).sorted()
    return _rooted(merges) if isinstance(objects.metric, Euclidean) else merges


def _rooted(merges: Merges) -> Merges:
    np.sqrt(merges.heights, out=merges.heights)
    return merges


def _from_matrix(objects: Objects, method: str, threads: Threads) -> Merges:
    dense = not isinstance(objects, Given) and not objects.is_sparse
    fitting = "ward" if dense and objects.metric_name == "euclidean" else "single"
    require_memory(
        4 * len(objects) * (len(objects) - 1),
        _job(method, objects),
        f"Use `method='{fitting}'`, whose memory grows only with the rows, or take a sample.",
    )
    cells = condensed_table(objects, threads, np.float64)
    if method not in GEOMETRIC:
        return link_stored(cells, len(objects), RULES[method])
    return _rooted(link_stored(np.square(cells, out=cells), len(objects), RULES[method]))


def agglomerate(objects: Objects, method: str, threads: Threads) -> Array:
    """Return the linkage matrix of `objects`, whose metric `method` allows."""
    if method == "single":
        merges = _single(objects, threads)
    elif method not in GEOMETRIC or not _suits_a_tree(objects) or _is_small(objects):
        merges = _from_matrix(objects, method, threads)
    elif method == "ward":
        merges = _rooted(ward(_rows_for_a_tree(objects, method), threads)).sorted()
    else:
        rows = _rows_for_a_tree(objects, method)
        merges = _rooted(centroid(rows, threads, by_size=method == "centroid"))
    return linkage_matrix(merges.left, merges.right, merges.heights)
