import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform

from shoal import InputError, ShoalWarning, TooLargeError
from shoal.cluster.medoids.fit import fit_medoids
from shoal.compute import memory
from tests.cluster.oracles import blobs

every_method = pytest.mark.parametrize("method", ["pam", "fasterpam", "sampled"])


def column(*values):
    return np.array(values, float)[:, None]


@every_method
@pytest.mark.parametrize("k", [3, 4])
def test_duplicates_give_fewer_clusters_and_a_warning(method, k):
    with pytest.warns(ShoalWarning, match=f"Found 2 of the {k} clusters"):
        fit = fit_medoids(column(0, 0, 1, 1), k, method=method)
    assert (fit.labels.tolist(), len(fit.medoids), fit.inertia) == ([0, 0, 1, 1], 2, 0)


@every_method
def test_rare_rows_among_duplicates_get_their_clusters(method):
    fit = fit_medoids(column(*[0] * 300, 1, 2), 3, method=method)
    assert (fit.medoids[1:].tolist(), fit.inertia) == ([300, 301], 0)


@every_method
def test_one_cluster_and_a_cluster_for_each_row(method):
    rows = blobs(90, 3, 2)
    assert fit_medoids(rows, 1, method=method).medoids == cdist(rows, rows).sum(axis=0).argmin()
    fit = fit_medoids(rows, 90, method=method)
    assert (fit.medoids[fit.labels].tolist(), fit.inertia) == (list(range(90)), 0)
    assert fit_medoids([[7.0]], 1, method=method).labels.tolist() == [0]


def test_the_loss_is_never_that_of_a_sample():
    assert fit_medoids(column(*[0, 2] * 5000), 1, method="sampled").inertia == 10_000


def test_float32_far_from_the_origin():
    assert fit_medoids(np.float32(1e6 + column(0, 1, 10, 11)), 2).inertia == 2


def test_cosine_goes_by_direction_and_a_zero_row_is_no_medoid():
    fit = fit_medoids([[1, 0], [100, 1], [0, 1], [1, 100], [0, 0]], 2, metric="cosine")
    assert fit.labels[0] == fit.labels[1] != fit.labels[2] == fit.labels[3]
    assert fit.labels[4] == 0
    assert fit.inertia == pytest.approx(1.0001, abs=1e-6)
    with pytest.warns(ShoalWarning, match="Found 1 of the 2"):
        fit_medoids(np.outer(np.arange(1, 30), [0.1, 0.7, 0.3]), 2, metric="cosine")


@every_method
def test_weights_are_repeated_rows(method):
    rows, counts = blobs(60, 2, 4), np.arange(60) % 4
    repeated = rows.repeat(counts, axis=0)
    weighted = fit_medoids(rows, 4, method=method, sample_weight=counts)
    plain = fit_medoids(repeated, 4, method=method)
    assert (rows[weighted.medoids] == repeated[plain.medoids]).all()
    assert weighted.inertia == pytest.approx(plain.inertia)
    assert (weighted.labels == cdist(rows, rows[weighted.medoids]).argmin(axis=1)).all()


def test_a_row_with_no_weight_is_no_medoid():
    with pytest.warns(ShoalWarning, match="weight above zero"):
        fit = fit_medoids(column(0, 1, 5), 3, sample_weight=[1, 0, 2])
    assert (fit.medoids.tolist(), fit.labels.tolist()) == ([2, 0], [1, 1, 0])


def test_clusters_are_numbered_largest_first_and_ties_go_to_the_lower():
    for seed in range(30):
        rows = np.random.default_rng(seed).integers(4, size=(40, 2))
        fit = fit_medoids(rows, 5, metric="manhattan", refine=False, random_state=seed)
        assert (np.diff(np.bincount(fit.labels)) <= 0).all()
        assert (fit.labels == cdist(rows, rows[fit.medoids], "cityblock").argmin(axis=1)).all()


@every_method
def test_a_given_start_keeps_its_order_and_is_not_changed(method):
    start = np.array([7, 0])
    fit = fit_medoids(column(0, 1, 2, 3, 4, 20, 21, 29), 2, method=method, init=start)
    assert (fit.medoids.tolist(), start.tolist()) == ([6, 2], [7, 0])


@every_method
def test_a_stop_at_max_iter_still_labels_by_the_nearest(method):
    rows = blobs(200, 2, 6)
    fit = fit_medoids(rows, 6, method=method, init=range(6), max_iter=1)
    assert (fit.n_iter, fit.converged) == (1, False)
    assert (fit.labels == cdist(rows, rows[fit.medoids]).argmin(axis=1)).all()


def test_more_starts_and_refining_lower_the_loss():
    rows = blobs(300, 8, 1)
    plain = fit_medoids(rows, 40, refine=False).inertia
    assert fit_medoids(rows, 40, refine=False, n_init=10).inertia < plain
    assert fit_medoids(rows, 40).inertia < plain


@every_method
@pytest.mark.parametrize("form", [np.asarray, squareform])
@pytest.mark.parametrize("weights", [None, np.arange(80) % 3])
def test_a_precomputed_matrix_is_read_as_distances(method, form, weights):
    rows = blobs(80, 3, 3)
    options = {"method": method, "sample_weight": weights}
    fit = fit_medoids(form(pdist(rows)), 3, metric="precomputed", **options)
    assert sorted(fit.medoids) == sorted(fit_medoids(rows, 3, **options).medoids)


def test_auto_goes_by_size_and_needs_little_memory():
    rows = blobs(100_000, 2, 3)
    assert fit_medoids(rows[:2100], 3).method == "fasterpam"
    fit_medoids(rows[:2100], 3, method="sampled")
    tracemalloc.start()
    method = fit_medoids(rows, 3, refine=False).method
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert method == "sampled"
    assert peak < 300e6


@pytest.mark.parametrize(
    ("method", "n_rows", "size"),
    [("pam", 10**6, "8 TB"), ("fasterpam", 10**5, "40 GB"), ("auto", 15_000, "900 MB")],
)
def test_too_large_a_table_is_refused(method, n_rows, size, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 5e8)
    with pytest.raises(TooLargeError, match=f"{n_rows:,} rows needs {size}.*method='sampled'"):
        fit_medoids(np.ones((n_rows, 1)), 2, method=method)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 4}, "only 3 rows"),
        ({"method": "clara"}, "`method` must be one of"),
        ({"init": "k-means++"}, "`init` must be one of"),
        ({"init": [0]}, "a row number for each of the 2 clusters"),
        ({"init": [0, 3]}, "from 0 to 2, not 3"),
        ({"init": [0, -1]}, "not -1"),
        ({"init": [0, 0.5]}, "not 0.5"),
        ({"init": [1, 1]}, "row 1 more than once"),
        ({"init": [0, 1], "sample_weight": [1, 0, 1]}, "row 1, which has no weight"),
        ({"max_iter": 0}, "`max_iter`"),
        ({"data": column(0, np.nan, 1)}, "NaN at row 1, column 0"),
        ({"data": [[0, 1], [2, 0]], "metric": "precomputed"}, "symmetric"),
        ({"data": [[0, -1], [-1, 0]], "metric": "precomputed"}, "distances from 0"),
        ({"data": [1.0], "metric": "precomputed", "n_clusters": 3}, "only 2 rows"),
        ({"metric": "cosine", "sample_weight": [1, 0, 0]}, "has a direction"),
    ],
)
def test_bad_requests_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        fit_medoids(**{"data": column(0, 1, 2), "n_clusters": 2, **options})
