"""What a caller asks of k-means: its settings, checked, and a warning if they cannot be met."""

from typing import Any

import numpy as np

from shoal.cluster import checks
from shoal.cluster.kmeans.pca_part import pca_part
from shoal.cluster.kmeans.seeding import greedy_plus_plus, max_min, random_rows
from shoal.compute.arrays import Array
from shoal.compute.parameters import one_of, whole_number
from shoal.compute.threads import Threads
from shoal.distance.compressed import is_sparse
from shoal.distance.points import CENTRE_METRICS, Points
from shoal.distance.sphere import unit_rows
from shoal.errors import InputError
from shoal.tables.wording import warn

SEEDINGS = {
    "k-means++": greedy_plus_plus,
    "random": random_rows,
    "maxmin": max_min,
    "pca-part": pca_part,
}


def checked_start(init: Any, points: Points, n_clusters: int, threads: Threads) -> str | Array:
    """Return `init` as the name of a seeding, or as centres for `points`."""
    if isinstance(init, str) or init is None or callable(init):
        return one_of("init", init, SEEDINGS)
    centres, greatest = checks.checked_matrix("`init`", init, threads)
    if centres.shape != (n_clusters, points.n_columns):
        raise InputError(
            f"`init` has shape {centres.shape}, but needs a row for each of the {n_clusters} "
            f"clusters and {points.n_columns} columns, as the data has."
        )
    centres = centres.toarray() if is_sparse(centres) else centres
    if greatest > float(np.finfo(points.dtype).max):
        raise InputError(f"`init` holds {greatest:g}, which is too large for {points.dtype} data.")
    if points.on_sphere:
        _, blank = unit_rows(centres, points.metric_name == "correlation")
        if blank.any():
            raise InputError(
                f"Row {blank.argmax()} of `init` has no direction under the {points.metric_name} "
                "metric. Give another start."
            )
    return points.centres_near(centres)


def generator_for(init: str | Array, rng: np.random.Generator) -> np.random.Generator:
    """Return `rng`, or a fixed generator for the start that promises to need no seed."""
    return np.random.default_rng(0) if isinstance(init, str) and init == "pca-part" else rng


def checked_effort(init: Any, n_init: Any, refine: Any) -> tuple[int, bool]:
    """Return how many times to start from `init`, and whether to refine."""
    if not isinstance(refine, bool | np.bool_) and not (
        isinstance(refine, str) and refine == "auto"
    ):
        raise InputError(f'`refine` must be True, False or "auto", not {refine!r}.')
    n_init = whole_number("n_init", n_init)
    return n_init, isinstance(init, str) if refine == "auto" else bool(refine)


def checked_settings(
    init: Any, n_init: Any, refine: Any, max_iter: Any, tol: Any, random_state: Any, n_jobs: Any
) -> dict[str, Any]:
    """Return a caller's parameters as the keyword arguments of `fit_points`, apart from `init`."""
    n_init, refine = checked_effort(init, n_init, refine)
    return {
        "n_init": n_init,
        "refine": refine,
        "max_iter": whole_number("max_iter", max_iter),
        "tol": checks.real_number("tol", tol),
        "rng": checks.random_generator(random_state),
        "threads": Threads(n_jobs),
    }


def check_mean_metric(metric: str, rows: str) -> None:
    """Refuse a metric whose centres cannot be had from sums, for some kind of `rows`."""
    if one_of("metric", metric, CENTRE_METRICS) == "manhattan":
        raise InputError(
            f"The Manhattan metric cannot cluster {rows}, because a median needs them all at once. "
            "The Euclidean, cosine and correlation metrics can."
        )


def warn_if_short(points: Points, n_found: int, n_clusters: int) -> None:
    """Say why a clustering has fewer clusters than were asked for, if it has."""
    if n_found == n_clusters:
        return
    what = "rows"
    if points.on_sphere:
        what = f"directions under the {points.metric_name} metric. Add columns, or change `metric`"
    elif not points.weights.all():
        what = "rows with a weight above zero"
    warn(
        f"Found {n_found} of the {n_clusters} clusters asked for, "
        f"because the data has only that many distinct {what}.",
        stacklevel=4,
    )
