"""Fuzzy c-means from end to end: check the request, start from k-means, choose m, and run.

Too great an m draws centres together. Let L be the greatest share of the rows' unit directions from
their mean that lies along one axis. Centres that all lie near the mean then stay there once
m > 1 / (1 - 2 L), which in many dimensions is barely above 1 (Yu, Cheng and Huang 2004). That bound
cannot choose m, though. Well parted clusters keep their centres far above it, and below it a few
centres can still meet, in their own part of the data. So "auto" watches the run itself, and begins
again with a lower m as soon as two centres meet.
"""

from collections.abc import Callable, Iterator
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from shoal.cluster import checks
from shoal.cluster.fuzzy.membership import check_room
from shoal.cluster.fuzzy.outcome import outcome_of, outcome_of_parts
from shoal.cluster.fuzzy.rounds import State, gaps_between, rounds
from shoal.cluster.kmeans.fit import fit_points, sample_of
from shoal.cluster.kmeans.request import checked_start, warn_if_short
from shoal.cluster.spread import Spread, parts_of
from shoal.compute.arrays import Array
from shoal.compute.aside import aside
from shoal.compute.memory import DEFAULT_MEMORY
from shoal.compute.observer import report
from shoal.compute.parameters import one_of, whole_number
from shoal.compute.threads import Threads
from shoal.distance.points import Points
from shoal.errors import InputError
from shoal.tables.wording import warn

METRICS = ("euclidean", "cosine", "correlation")
# What "auto" tries, in order.
LADDER = (2.0, 1.7, 1.5, 1.4, 1.3, 1.2, 1.15, 1.1, 1.07, 1.05, 1.03, 1.02, 1.01, 1.005, 1.001)
# Up to here, (1 / n_clusters) ** m cannot underflow.
GREATEST_M = 30


class FuzzyFit(NamedTuple):
    """The outcome of fuzzy c-means. The fields are the attributes of `shoal.FuzzyCMeans`."""

    labels: Array
    centres: Array
    membership: Array
    objective: float
    m: float
    partition_coefficient: float
    n_iter: int
    converged: bool


class FuzzyTask(NamedTuple):
    """The first event of a fit, whose last is its `FuzzyFit`."""

    points: Points
    from_kmeans: bool
    in_parts: bool
    """If so, `points` are only a sample."""


def _choices_of_m(m: Any) -> tuple[float, ...]:
    if isinstance(m, str) and m == "auto":
        return LADDER
    if not isinstance(m, Real) or not 1 < float(m) <= GREATEST_M:
        raise InputError(
            f'`m` must be "auto" or a number above 1 and at most {GREATEST_M}, not {m!r}. '
            "At 1 the clusters would be those of k-means."
        )
    return (float(m),)


def _start(
    init: Any, points: Points, n_clusters: int, rng: np.random.Generator, threads: Threads
) -> Array:
    start = checked_start(init, points, n_clusters, threads)
    if isinstance(start, str):
        with aside("Finding a start"):
            count = min(n_clusters, len(points))
            return fit_points(points, count, init=start, rng=rng, threads=threads).centres
    twins = np.flatnonzero(gaps_between(start, threads) == 0)
    if len(twins):
        raise InputError(
            f"Row {twins[0]} of `init` is repeated, and equal centres never part. "
            "Give a different start for each cluster."
        )
    return start


def _settle(
    run: Callable[[float], Iterator[State]], choices: tuple[float, ...]
) -> tuple[State, float]:
    """Return the end, and the m, of the first `run` in which no centres meet, or of the last."""
    for m in choices:
        for state in run(m):
            if state.n_coincident and m != choices[-1]:
                break
        if not state.n_coincident:
            break
    return state, m


def _warn_of_coincidence(state: State, m: float, automatic: bool) -> None:
    cure = "Ask for fewer clusters." if automatic else 'Lower `m`, or leave it at "auto".'
    warn(
        f"{state.n_coincident} of the {len(state.centres)} centres all but coincide with "
        f"another at m={m:g}, so their clusters can hardly be told apart. {cure}",
        stacklevel=4,
    )


def fit_fuzzy(
    data: Any,
    n_clusters: int = 8,
    *,
    m: float | str = "auto",
    metric: str = "euclidean",
    init: Any = "k-means++",
    max_iter: int = 300,
    tol: float = 3e-5,
    sample_weight: Any = None,
    random_state: Any = 0,
    memory: Any = DEFAULT_MEMORY,
    n_jobs: int | None = None,
    labelled: bool = True,
) -> FuzzyFit:
    """Cluster the rows of `data`. The parameters are those of `shoal.FuzzyCMeans`.

    Unless `labelled`, rows in parts get no labels and no memberships, which saves two passes.
    """
    n_clusters = whole_number("n_clusters", n_clusters)
    choices = _choices_of_m(m)
    max_iter = whole_number("max_iter", max_iter)
    tol = checks.real_number("tol", tol)
    rng = checks.random_generator(random_state)
    threads = Threads(n_jobs)
    if isinstance(metric, str) and metric == "manhattan":
        raise InputError("Fuzzy c-means has no Manhattan form. Change `metric`, or use k-means.")
    metric = one_of("metric", metric, METRICS)
    parts = parts_of(data, sample_weight, memory, threads)
    spread = None if parts is None else Spread(parts, metric)
    if spread is None:
        points = checks.checked_points(data, metric, sample_weight, threads)
        checks.check_enough_rows(points, n_clusters)
        check_room(points, n_clusters)
    else:
        points = sample_of(spread, n_clusters, memory, rng, wanted=isinstance(init, str))

    by_name = isinstance(init, str)
    report(FuzzyTask(points, from_kmeans=by_name, in_parts=spread is not None))
    start = _start(init, points, n_clusters, rng, threads)
    warn_if_short(points, len(start), n_clusters)
    run = partial(rounds, points, max_iter=max_iter, tol=tol, threads=threads)
    left = choices
    if spread is not None and by_name:
        with aside("Finding a start"):
            state, fuzziness = _settle(partial(run, start), left)
        left = left[left.index(fuzziness) :]
        start = start if state.n_coincident else state.centres
    state, fuzziness = _settle(partial(run, start, spread=spread), left)
    if state.n_coincident:
        _warn_of_coincidence(state, fuzziness, automatic=len(choices) > 1)

    centres = points.centres_near(state.centres)
    if spread is None:
        outcome = outcome_of(points, centres, fuzziness, threads, by_size=by_name)
    else:
        outcome = outcome_of_parts(spread, centres, fuzziness, by_size=by_name, labelled=labelled)
    fit = FuzzyFit(m=fuzziness, n_iter=state.n_iter, converged=state.converged, **outcome._asdict())
    report(fit)
    return fit
