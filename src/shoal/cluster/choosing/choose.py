"""`choose_k` from end to end: check the request, survey the range, and give a verdict."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from shoal.cluster import checks
from shoal.cluster.choosing import ranges
from shoal.cluster.choosing.gap import first_within_error, gap_statistic
from shoal.cluster.choosing.growth import Growth
from shoal.cluster.choosing.noise import noise_columns
from shoal.cluster.choosing.result import KChoice
from shoal.cluster.choosing.rule import picks_of, verdict
from shoal.cluster.choosing.survey import Survey
from shoal.cluster.kmeans.partition import Partition
from shoal.cluster.kmeans.result import numbered
from shoal.cluster.kmeans.tally import Tally
from shoal.compute.arrays import Array
from shoal.compute.observer import report
from shoal.compute.parameters import one_of, whole_number
from shoal.compute.threads import Threads
from shoal.distance.points import Points
from shoal.errors import InputError

# Unless told otherwise, silhouettes take about this many distances, but at least this many rows.
_DISTANCES = 10**8
_LEAST_SAMPLE = 2000


def _sample(sample_size: Any, n_rows: int, rng: np.random.Generator) -> Array | None:
    if isinstance(sample_size, str):
        one_of("sample_size", sample_size, ["auto"])
        sample_size = max(_DISTANCES // n_rows, _LEAST_SAMPLE)
        # All rows share each distance between two of them, so half as many would save nothing.
        sample_size = sample_size if 2 * sample_size < n_rows else None
    if sample_size is None or whole_number("sample_size", sample_size) >= n_rows:
        return None
    return np.sort(rng.choice(n_rows, sample_size, replace=False))


def _check_points(points: Points, gap: bool) -> None:
    checks.check_enough_rows(points, 1)
    if len(points) < 3:
        raise InputError(f"Choosing k needs at least 3 rows, but X has {len(points)}.")
    if gap and points.is_sparse:
        raise InputError(
            "The gap statistic compares X with dense random rows, so it cannot take a sparse "
            "matrix. Leave `gap` off, or reduce X to a few dense columns first."
        )


def _chosen(
    points: Points,
    given: list[int] | None,
    sample: Array | None,
    gap: bool,
    rng: np.random.Generator,
    threads: Threads,
) -> KChoice:
    most = given[-1] if given else min(ranges.RANGE_ENDS[0], ranges.most_by_default(len(points)))
    growth = Growth(points, most, rng, threads)
    found: dict[int, Array] = {}

    def fit(k: int) -> tuple[Array, float] | int:
        grown = growth.fit(k)
        found[k] = grown.centres
        return (grown.labels, grown.inertia) if len(grown.centres) == k else len(grown.centres)

    survey = Survey(points, sample, fit, threads)
    if given:
        tried = ranges.cover_given(survey, given)
    else:
        scout = partial(ranges.scouted_end, points, rng, threads)
        tried = ranges.cover_default_range(survey, len(points), scout)
    scores, picks = survey.scores(tried), picks_of(survey)
    if gap:
        gaps, errors = gap_statistic(points, tried, scores["sse"].to_numpy(), rng, threads)
        scores = scores.with_columns(gap=gaps, gap_error=errors).fill_nan(None)
        picks["gap"] = first_within_error(tried, gaps, errors)

    k, clear, reason = verdict(survey, tried)
    labels, centres = numbered(Partition(points, found[k], threads), by_size=True)
    n_sampled = None if sample is None else len(sample)
    return KChoice(k, clear, reason, scores, picks, labels, centres, n_sampled)


def choose_k(
    X: Any,
    ks: Iterable[int] | None = None,
    *,
    metric: str = "euclidean",
    gap: bool = False,
    ignore_noise: bool = True,
    sample_size: int | str | None = "auto",
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> KChoice:
    """Run k-means for a range of k, score each result, and choose one.

    The choice is the last k at which the SSE bends sharply, as it does when the last distinct
    cluster has been found. With no such bend, it is the larger of the elbow and the k with the
    best silhouette. The result says whether the evidence is clear.

    Parameters
    ----------
    X : array, data frame or sparse matrix of shape (n_samples, n_features)
        The rows. Columns are used as they are, so scale them first if their units differ.
    ks : iterable of int, optional
        The numbers of clusters to choose among. By default 1 to 40, widened as far as 200 where the
        scores point to more, and shortened for a small table.
    metric : {"euclidean", "manhattan", "cosine", "correlation"}, default="euclidean"
        The metric of k-means and the silhouette. The SSE is `KMeans.inertia_` under it.
    gap : bool, default=False
        Whether to add the gap statistic, which clusters ten random tables of the shape of `X`.
        It is reported, and does not sway the choice.
    ignore_noise : bool, default=True
        Whether to leave out columns of pure noise if they hide clear groups in the others. The
        result then lists them in `.ignored`. For dense rows under the Euclidean metric.
    sample_size : int, "auto" or None, default="auto"
        How many rows the silhouette is the mean of. Each is measured against all rows, so the mean
        is unbiased. None is every row, as is "auto" up to about 14,000.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None, default=0
        The seed. None gives another result each time.
    n_jobs : int or None, default=None
        How many threads to use. None is every usable core. It never changes the result.

    Returns
    -------
    KChoice
        With `.k`, the table `.scores`, and the clustering itself in `.labels` and `.centers`.

    Examples
    --------
    >>> from shoal import choose_k
    >>> choose_k([[0], [1], [2], [50], [51], [52], [90], [91], [92]]).k
    3
    """
    rng, threads = checks.random_generator(random_state), Threads(n_jobs)
    points = checks.checked_points(X, metric, None, threads)
    _check_points(points, gap)
    given = None if ks is None else ranges.checked_ks(ks, len(points))
    sample = _sample(sample_size, len(points), rng.spawn(1)[0])
    choice = _chosen(points, given, sample, gap, rng, threads)
    may_ignore = ignore_noise and metric == "euclidean" and not points.is_sparse
    if may_ignore and (noise := noise_columns(points.matrix, threads)):
        rest = checks.checked_points(np.delete(points.matrix, noise, 1), metric, None, threads)
        other = _chosen(rest, given, sample, gap, rng, threads)
        if other.clear and (other.k != choice.k or not choice.clear):
            means = Tally(points, other.k, threads).update(other.labels).means
            choice = replace(other, centers=points.centres_near(means), ignored=tuple(noise))
    report(choice)
    return choice
