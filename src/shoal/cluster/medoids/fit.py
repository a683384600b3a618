"""k-medoids from end to end: check the request, choose a method, search, and label every row."""

import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from shoal.cluster import checks
from shoal.cluster.distances import checked_objects, in_ranges_of
from shoal.cluster.kmeans.request import checked_effort
from shoal.cluster.medoids.cover import Cover
from shoal.cluster.medoids.result import MedoidsFit, numbered
from shoal.cluster.medoids.sampled import search_sampled
from shoal.cluster.medoids.search import Ending, MedoidsTask, Search, Step
from shoal.cluster.medoids.tabled import search_table, square_of
from shoal.compute.arrays import Array, frozen
from shoal.compute.observer import report
from shoal.compute.parameters import one_of, whole_number
from shoal.compute.threads import Threads
from shoal.distance.objects import Given, Objects
from shoal.errors import InputError
from shoal.tables.wording import warn

METHODS = ("auto", "pam", "fasterpam", "sampled")
STARTS = ("auto", "build", "random")
# Their table takes 900 MB.
MOST_ROWS_FOR_FASTERPAM = 15_000


def row_weights(sample_weight: Any, n_rows: int) -> Array:
    """Return `sample_weight` checked, with a weight for every row."""
    weights = checks.checked_weights(sample_weight, n_rows)
    return weights if len(weights) else np.ones(n_rows)


def _checked_start(init: Any, method: str, n_clusters: int, counted: Array) -> str | Array:
    """Return `init` as the name of a start, or as places among the rows that are `counted`."""
    if isinstance(init, str) or init is None:
        name = one_of("init", init, STARTS)
        return ("build" if method == "pam" else "random") if name == "auto" else name
    rows = checks.as_floats("`init`", init)
    if rows.shape != (n_clusters,):
        raise InputError(
            f"`init` must hold a row number for each of the {n_clusters} clusters, "
            f"but its shape is {rows.shape}."
        )
    known = (rows >= 0) & (rows < len(counted)) & (rows == np.floor(rows))
    if not known.all():
        raise InputError(
            f"`init` must hold row numbers from 0 to {len(counted) - 1}, not {rows[~known][0]:g}."
        )
    rows = rows.astype(np.int64)
    if (uses := np.bincount(rows)).max() > 1:
        raise InputError(f"`init` names row {uses.argmax()} more than once. Give different rows.")
    if not counted[rows].all():
        raise InputError(
            f"`init` names row {rows[counted[rows].argmin()]}, which has no weight or no "
            "direction, and so cannot be a medoid. Give another row."
        )
    return np.asarray(np.cumsum(counted)[rows] - 1)


def _announcer(rows: Array, other_loss: float) -> Callable[[Cover], None]:
    """Return what reports the steps of one start on `rows`. The rest add `other_loss`."""
    numbers = count()
    return lambda cover: report(Step(next(numbers), rows[cover.medoids], cover.loss + other_loss))


def _searcher(objects: Objects, method: str, threads: Threads) -> Callable[[Search], Ending]:
    if method == "sampled":
        return partial(search_sampled, objects)
    return partial(search_table, square_of(objects, method, threads), method)


def _warn_of_too_few(objects: Objects, n_found: int, n_clusters: int, *, weighted: bool) -> None:
    rows = "rows with a weight above zero" if weighted else "rows"
    warn(
        f"Found {n_found} of the {n_clusters} clusters asked for, because only that many {rows} "
        f"are distinct under the {objects.metric_name} metric.",
        stacklevel=4,
    )


def fit_medoids(
    data: Any,
    n_clusters: int = 8,
    *,
    metric: str = "euclidean",
    p: float = 2.0,
    method: str = "auto",
    init: Any = "auto",
    n_init: int = 1,
    refine: bool | str = "auto",
    max_iter: int | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> MedoidsFit:
    """Cluster the rows of `data`. The parameters are those of `shoal.KMedoids`."""
    n_clusters = whole_number("n_clusters", n_clusters)
    one_of("method", method, METHODS)
    classic = method == "pam" and isinstance(refine, str) and refine == "auto"
    n_init, refine = checked_effort(init, n_init, False if classic else refine)
    max_iter = sys.maxsize if max_iter is None else whole_number("max_iter", max_iter)
    rng, threads = checks.random_generator(random_state), Threads(n_jobs)
    objects = checked_objects(data, metric, threads, p)
    checks.check_row_count(len(objects), n_clusters)
    weights = row_weights(sample_weight, len(objects))
    checks.check_some_weight(weights)
    # A row with no weight, or with no direction, is labelled but has no say and is no medoid.
    say = weights if objects.blank is None else weights * ~objects.blank
    rows = np.flatnonzero(say)
    if not len(rows):
        raise InputError("No row with a weight above zero has a direction. Change `metric`.")
    if metric == "gower" and len(rows) < len(objects):
        objects = in_ranges_of(rows, data, threads)
    if method == "auto":
        method = "fasterpam" if len(rows) <= MOST_ROWS_FOR_FASTERPAM else "sampled"
    start = _checked_start(init, method, n_clusters, say > 0)
    start_name = start if isinstance(start, str) else "given"
    report(MedoidsTask(objects, say, n_clusters, method, start_name, refine))

    run = _searcher(objects if len(rows) == len(objects) else objects[rows], method, threads)
    task = frozen(say[rows]), min(n_clusters, len(rows)), start, refine, max_iter, rng, threads
    blank_loss = float((weights - say).sum())
    endings = (run(Search(*task, _announcer(rows, blank_loss))) for _ in range(n_init))
    cover, n_iter, converged = min(endings, key=lambda ending: ending.cover.loss)

    medoids, nearest = numbered(objects, rows[cover.medoids], say, start_name != "given", threads)
    if len(medoids) < n_clusters:
        _warn_of_too_few(objects, len(medoids), n_clusters, weighted=not weights.all())
    centres = None if isinstance(objects, Given) else objects[medoids]
    fit = MedoidsFit(
        nearest.labels, medoids, nearest.loss(weights), n_iter, converged, method, centres
    )
    report(fit)
    return fit
