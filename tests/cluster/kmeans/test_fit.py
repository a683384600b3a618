"""What every fit promises, on awkward data too."""

import warnings

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from shoal import InputError, ShoalWarning, TooLargeError
from shoal.cluster.kmeans.fit import fit_kmeans
from shoal.cluster.kmeans.request import SEEDINGS
from tests.cluster import oracles


def column(*values, dtype=float):
    return np.array(values, dtype)[:, None]


@settings(max_examples=300)
@given(
    oracles.awkward_rows(),
    st.integers(1, 20),
    st.sampled_from(list(SEEDINGS)),
    st.sampled_from(["euclidean"] * 3 + ["manhattan"]),
)
def test_clusters_are_full_distinct_nearest_and_largest_first(rows, k, init, metric):
    k = min(k, len(rows))
    before = rows.copy()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit = fit_kmeans(rows, k, init=init, metric=metric)
    n_found = min(k, len(np.unique(rows, axis=0)))
    assert len(np.unique(fit.centres, axis=0)) == len(fit.centres) == n_found
    assert [warning.category for warning in caught] == [ShoalWarning] * (n_found < k)
    sizes = np.bincount(fit.labels, minlength=n_found)
    assert sizes.all()
    assert (np.diff(sizes) <= 0).all()
    oracles.assert_nearest(rows, fit.centres, fit.labels, metric)
    assert fit.inertia == pytest.approx(
        oracles.costs(rows, fit.centres, metric).min(axis=1).sum(), rel=1e-12, abs=0
    )
    assert fit.centres.dtype == rows.dtype
    assert (rows == before).all()


@pytest.mark.parametrize("metric", oracles.METRICS)
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("init", SEEDINGS)
def test_too_few_distinct_rows_give_fewer_clusters_and_say_why(metric, sparse, init):
    rows = np.repeat([[0.1, 0, 0.7], [0, 0.3, 0.1]], [7, 3], axis=0)
    with pytest.warns(ShoalWarning, match="2 of the 3 clusters.*distinct"):
        fit = fit_kmeans(
            scipy.sparse.csr_array(rows) if sparse else rows, 3, metric=metric, init=init
        )
    assert fit.labels.tolist() == [0] * 7 + [1] * 3
    assert fit.inertia == pytest.approx(0, abs=1e-14)


def test_two_values_in_three_clusters():
    with pytest.warns(ShoalWarning, match="distinct"):
        fit = fit_kmeans(column(0, 0, 1, 1), 3)
    assert (fit.centres.tolist(), fit.inertia) == ([[0], [1]], 0)


def test_the_inertia_is_that_of_every_row():
    assert fit_kmeans(np.tile(column(0, 2), (5000, 1)), 1).inertia == 10_000


@pytest.mark.parametrize(
    ("shape", "metric"),
    [
        ((300_000, 3), "euclidean"),
        ((20_000, 12), "euclidean"),
        ((6000, 100), "cosine"),
        ((20_000, 9), "manhattan"),
    ],
)
def test_threads_change_no_bit(shape, metric):
    rows = oracles.blobs(*shape, 12, apart=1)
    weights = np.random.default_rng(0).random(len(rows))
    one, *others = (
        fit_kmeans(rows, 15, metric=metric, sample_weight=weights, n_jobs=n) for n in (1, 2, 8)
    )
    for other in others:
        np.testing.assert_equal(other[:5], one[:5])


def test_memory_order_and_type_change_nothing():
    rows = (oracles.blobs(300, 5, 4) * 10).round()
    expected = fit_kmeans(rows, 4)[:5]
    strided = np.repeat(rows, 2, axis=1)[:, ::2]
    for form in (
        np.asfortranarray(rows),
        strided,
        rows.astype(int),
        rows.astype(">f8"),
        rows.tolist(),
    ):
        np.testing.assert_equal(fit_kmeans(form, 4)[:5], expected)


def test_restarts_keep_the_best():
    rows = oracles.blobs(500, 2, 20)
    rng = np.random.default_rng(5)
    plain = {"init": "random", "refine": False}
    singles = [fit_kmeans(rows, 20, random_state=rng, **plain).inertia for _ in range(6)]
    assert len(set(singles)) > 1
    assert fit_kmeans(rows, 20, n_init=6, random_state=5, **plain).inertia == min(singles)


def test_rows_without_weight_get_a_label_but_no_centre():
    fit = fit_kmeans(column(0, 1, 10, 11, 500), 2, sample_weight=[1, 1, 2, 2, 0])
    assert (fit.labels.tolist(), fit.centres.tolist()) == ([1, 1, 0, 0, 0], [[10.5], [0.5]])


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_cosine_groups_by_direction_and_a_zero_row_joins_cluster_0(form):
    fit = fit_kmeans(
        form([[1.0, 0], [100, 1], [0, 1], [1, 100], [0, 7], [0, 0]]), 2, metric="cosine"
    )
    assert fit.labels.tolist() == [1, 1, 0, 0, 0, 0]
    assert fit.inertia == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_correlation_groups_by_shape_and_a_constant_row_joins_cluster_0(form):
    rows = [[1, 2, 3], [101, 102, 104], [0, 1, 2], [3, 2, 0], [9, 8, 7], [0.1, 0.1, 0.1]]
    assert fit_kmeans(form(rows), 2, metric="correlation").labels.tolist() == [0, 0, 0, 1, 1, 0]


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "an infinity")])
@pytest.mark.parametrize("row", [0, 57, 99])
def test_a_gap_is_named_by_row_and_column(form, dtype, value, word, row):
    rows = np.ones((100, 3), dtype)
    rows[row, 2] = value
    with pytest.raises(InputError, match=f"{word} at row {row}, column 2"):
        fit_kmeans(form(rows), 2)


def test_masked_values_are_gaps():
    with pytest.raises(InputError, match="NaN at row 1"):
        fit_kmeans(np.ma.masked_equal(column(1, -999, 3), -999), 2)


def test_sizes_past_the_limits_are_refused():
    def identity(n_rows, n_columns):
        return scipy.sparse.eye_array(n_rows, n_columns, format="csr")

    with pytest.raises(TooLargeError, match="2,147,483,647 each way"):
        fit_kmeans(identity(2, 2**40), 2)
    with pytest.raises(TooLargeError, match="2,147,483,647 each way"):
        fit_kmeans(np.broadcast_to(0.0, (2**40, 2)), 2)
    with pytest.raises(TooLargeError, match="100,000 centres of 10,000,000 columns"):
        fit_kmeans(identity(100_000, 10**7), 100_000)


def test_sparse_rows_that_end_before_they_start_are_refused():
    matrix = scipy.sparse.csr_array(([1.0, 2.0], [0, 1], [0, 9**9, 2]))
    with pytest.raises(InputError, match="non-decreasing"):
        fit_kmeans(matrix, 2)


def test_numbers_too_large_or_small_to_square_are_refused():
    with pytest.raises(TooLargeError, match="row 1, column 0"):
        fit_kmeans(column(1, 1e200), 2)
    with pytest.raises(InputError, match="too small"):
        fit_kmeans(column(1e-200, 2e-200), 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "`n_clusters` must be a whole number of at least 1, not 0"),
        ({"n_clusters": 2.5}, "`n_clusters` must be a whole number"),
        ({"n_clusters": 5}, "only 4 rows"),
        ({"init": "best"}, "`init` must be one of k-means\\+\\+, random"),
        ({"init": [[0.0]]}, "`init` has shape \\(1, 1\\)"),
        ({"init": [[0], [np.nan]]}, "`init` holds NaN"),
        ({"metric": "taxi"}, "`metric` must be one of"),
        ({"metric": "correlation"}, "No row has a direction"),
        ({"refine": "yes"}, "`refine`"),
        ({"metric": "cosine", "init": [[1], [0]]}, "Row 1 of `init` has no direction"),
        ({"data": np.ones((2, 1), "f4"), "init": [[0], [1e50]]}, "too large for float32"),
        ({"tol": -1}, "`tol`"),
        ({"max_iter": 0}, "`max_iter`"),
        ({"n_jobs": 0}, "`n_jobs`"),
        ({"random_state": -1}, "`random_state`"),
        ({"sample_weight": [1, 1]}, "each of the 4 rows"),
        ({"sample_weight": [1, -1, 1, 1]}, "row 1 has -1"),
        ({"sample_weight": [0, 0, 0, 0]}, "zero for every row"),
        ({"data": [1, 2, 3]}, "reshape"),
        ({"data": [["a"], ["b"]]}, "real numbers only"),
        ({"data": [[1], [2, 3]]}, "different lengths"),
    ],
)
def test_a_bad_request_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        fit_kmeans(**{"data": column(0, 1, 5, 6), "n_clusters": 2, **options})


@pytest.mark.parametrize("metric", oracles.METRICS)
@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.float64])
@pytest.mark.parametrize("last_column", [0, 1])
def test_sparse_entries_may_be_unsorted_or_repeated_and_are_left_so(metric, dtype, last_column):
    parts = (
        np.array([9, 1, 8, 2, 7, 1, 6, 3], dtype),
        [2, 0, 2, 1, 3, 0, 1, last_column],
        [0, 2, 4, 6, 8],
    )
    matrix = scipy.sparse.csr_matrix(parts, shape=(4, 4), copy=True)
    fit = fit_kmeans(matrix, 2, metric=metric)
    np.testing.assert_equal((matrix.data, matrix.indices, matrix.indptr), parts)
    assert fit.inertia == pytest.approx(
        fit_kmeans(matrix.toarray(), 2, metric=metric).inertia, rel=1e-5
    )


@pytest.mark.parametrize("offset", [1e7, 1.7e9, 1.7e12])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_a_timestamp_beside_sparse_columns_costs_no_precision(offset, metric):
    rng = np.random.default_rng(0)
    rows = np.column_stack([offset + rng.integers(3, size=200), rng.random((200, 12)) < 0.2])
    options = {"metric": metric, "init": rows[:5] + rng.random((5, 13)) / 10}
    dense, sparse = (
        fit_kmeans(form(rows), 5, **options) for form in (np.array, scipy.sparse.csr_array)
    )
    assert (sparse.labels == dense.labels).all()
    assert sparse.inertia == pytest.approx(dense.inertia, rel=1e-6)


def test_sparse_correlation_is_right_for_rows_with_a_large_mean():
    rows = oracles.blobs(60, 5, 3) + 1e7
    fit = fit_kmeans(scipy.sparse.csr_array(rows), 3, metric="correlation")
    assert fit.inertia == pytest.approx(fit_kmeans(rows, 3, metric="correlation").inertia, rel=1e-6)


@pytest.mark.parametrize("init", SEEDINGS)
def test_two_columns_have_only_two_shapes_and_the_warning_says_so(init):
    with pytest.warns(ShoalWarning, match="2 of the 3.*directions under the correlation metric"):
        fit = fit_kmeans(
            oracles.blobs(100, 2, 1, apart=0), 3, metric="correlation", init=init, tol=0
        )
    assert fit.converged


@pytest.mark.parametrize("init", SEEDINGS)
def test_opposite_rows_get_a_centre_with_a_direction(init):
    assert fit_kmeans([[1, 0], [-1, 0]], 1, metric="cosine", init=init).inertia == pytest.approx(2)


@pytest.mark.parametrize("width", [1, 2])
def test_a_refined_start_keeps_its_numbering(width):
    rows = column(0, 1, 10, 11, 12, 30).repeat(width, axis=1)
    for seed in range(10):
        fit = fit_kmeans(rows, 3, init=rows[[5, 0, 2]], refine=True, random_state=seed)
        assert fit.labels.tolist() == [1, 1, 2, 2, 2, 0]
