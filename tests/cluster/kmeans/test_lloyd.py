"""From a given start with tol=0, k-means is exactly Lloyd's algorithm."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import assume, given
from hypothesis import strategies as st

from shoal.cluster.kmeans.fit import fit_kmeans
from shoal.cluster.kmeans.lloyd import Round
from shoal.compute.observer import observing
from tests.cluster import oracles

FIVE_POINTS = [[1, 1], [1, 4], [4, 1], [4, 4], [8, 1]]


def plain_lloyd(rows, start, **options):
    return fit_kmeans(rows, len(start), init=start, tol=0, **options)


def test_the_five_point_walk_through():
    fit = plain_lloyd(FIVE_POINTS, [[1, 1], [4, 4]])
    assert fit.labels.tolist() == [0, 0, 0, 1, 1]
    assert fit.centres.tolist() == [[2, 2], [6, 2.5]]
    assert (fit.inertia, fit.n_iter, fit.converged) == (24.5, 2, True)


def test_an_observer_sees_each_round():
    seen = []

    def note(event):
        if isinstance(event, Round):
            seen.append((event.number, event.partition.centres.tolist(), event.partition.loss))

    with observing(note):
        plain_lloyd(FIVE_POINTS, [[1, 1], [4, 4]])
    assert seen == [(1, [[1, 1], [4, 4]], 43), (2, [[2, 2], [6, 2.5]], 24.5)]


@given(
    oracles.WIDTHS,
    st.integers(1, 12),
    st.sampled_from(oracles.METRICS),
    st.booleans(),
    oracles.SEEDS,
)
def test_equals_the_naive_algorithm(width, k, metric, sparse, seed):
    assume(width > 3 or metric in ("euclidean", "manhattan"))
    rows = oracles.blobs(150, width, 5, seed, apart=1)
    rows[:, 2:] *= np.random.default_rng(seed).random(rows[:, 2:].shape) < 0.6
    expected = oracles.lloyd(rows, rows[:k], metric)
    assume(expected is not None)
    fit = plain_lloyd(scipy.sparse.csr_array(rows) if sparse else rows, rows[:k], metric=metric)
    assert (fit.labels == expected[0]).all()
    np.testing.assert_allclose(fit.centres, expected[1], atol=1e-10)
    assert fit.inertia == pytest.approx(oracles.costs(rows, expected[1], metric).min(axis=1).sum())


@given(oracles.WIDTHS, st.integers(1, 12), oracles.SEEDS)
def test_equals_the_naive_algorithm_in_float32(width, k, seed):
    rows = (oracles.blobs(150, width, 5, seed, apart=1) + 1000).astype(np.float32)
    expected = oracles.lloyd(rows, rows[:k])
    assume(expected is not None)
    fit = plain_lloyd(rows, rows[:k])
    assert (fit.labels == expected[0]).all()
    np.testing.assert_array_max_ulp(fit.centres, expected[1])


@given(st.sampled_from([4, 9, 33]), st.sampled_from(oracles.METRICS), st.booleans(), oracles.SEEDS)
def test_weights_equal_repeated_rows(width, metric, sparse, seed):
    rows = oracles.blobs(80, width, 4, seed)
    rows[:, 2:] *= np.random.default_rng(seed).random(rows[:, 2:].shape) < 0.6
    weights = np.random.default_rng(seed).integers(4, size=80)
    form = scipy.sparse.csr_array if sparse else np.asarray
    weighted = plain_lloyd(form(rows), rows[:4], metric=metric, sample_weight=weights / 10)
    repeated = plain_lloyd(form(rows.repeat(weights, axis=0)), rows[:4], metric=metric)
    assert (weighted.labels.repeat(weights) == repeated.labels).all()
    np.testing.assert_allclose(weighted.centres, repeated.centres, atol=1e-10)
    assert weighted.inertia == pytest.approx(repeated.inertia / 10)


def test_a_far_centre_costs_float32_no_precision():
    rows = np.array([[0], [1], [10], [11], [1e6]], np.float32)
    assert plain_lloyd(rows, [[0], [10], [1e6]]).inertia == 1


def test_an_outlier_that_changes_cluster_leaves_no_trace():
    rows = np.array([[1e30], [0.1], [0.2], [0.3], [10], [11]])
    fit = plain_lloyd(rows, [[0], [-1e29], [-2e29]])
    assert sorted(fit.centres[:, 0]) == pytest.approx([0.2, 10.5, 1e30])


def test_an_empty_cluster_gets_the_farthest_row():
    fit = plain_lloyd([[0], [1], [2], [9]], [[1], [100]])
    assert fit.labels.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("max_iter", [1, 2, 3])
def test_a_stop_at_max_iter_leaves_nearest_labels_and_no_empty_cluster(max_iter):
    rows = oracles.blobs(2000, 2, 3)
    start = np.vstack([rows[:6], np.full((4, 2), 1e3)])
    fit = plain_lloyd(rows, start, max_iter=max_iter)
    assert (fit.n_iter, fit.converged) == (max_iter, False)
    assert set(fit.labels) == set(range(10))
    oracles.assert_nearest(rows, fit.centres, fit.labels)


def test_a_distant_row_does_not_end_the_run_early(data):
    rows = np.vstack([np.load(data / "points/s1.npz")["X"], [[1e12, 1e12]]])
    start = np.vstack([rows[::340], rows[-1:]]) + 20_000
    fit = fit_kmeans(rows, 16, init=start)
    assert fit.n_iter > 2
    assert fit.inertia == pytest.approx(plain_lloyd(rows, start).inertia, rel=1e-3)
