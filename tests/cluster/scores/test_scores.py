import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from shoal import (
    InputError,
    calinski_harabasz_score,
    davies_bouldin_score,
    silhouette_samples,
    silhouette_score,
)
from shoal.cluster.checks import checked_points
from shoal.cluster.scores import distance_sums
from shoal.cluster.scores.products import ProductStrips, quickest_strips
from shoal.cluster.scores.silhouette import silhouettes
from shoal.compute.threads import Threads
from tests.cluster import oracles

FORMS = [np.float32, np.float64, scipy.sparse.csr_array]
SCORES = [silhouette_score, calinski_harabasz_score, davies_bouldin_score]


def by_definition(rows, labels, metric="euclidean"):
    table = cdist(rows, rows, "cityblock" if metric == "manhattan" else metric)
    table = np.nan_to_num(table, nan=1)
    np.fill_diagonal(table, 0)
    members = labels[:, None] == np.unique(labels)
    sums, sizes = table @ members, members.sum(axis=0)
    companions = members @ sizes - 1
    within = sums[members] / np.maximum(companions, 1)
    beside = np.where(members, np.inf, sums / sizes).min(axis=1)
    return (companions > 0) * (beside - within) / np.maximum(np.maximum(within, beside), 1e-300)


def some_labels(rng, n_rows, k):
    return rng.permutation(np.minimum(np.arange(n_rows) % (k + 3), k - 1))


def holey_rows(rng, n_rows, n_columns):
    rows = oracles.blobs(n_rows, n_columns, 4, rng.integers(99)).astype(np.float32)
    rows *= rng.random(rows.shape) < 0.7
    rows[rng.random(n_rows) < 0.05] = 0
    rows[1] = np.arange(n_columns) + 1
    return rows.astype(float)


@given(
    oracles.SEEDS,
    oracles.WIDTHS,
    st.integers(3, 300),
    st.sampled_from([2, 3, 40, 299]),
    st.sampled_from(oracles.METRICS),
    st.sampled_from(FORMS),
    st.booleans(),
)
def test_silhouettes_follow_the_definition(seed, n_columns, n_rows, k, metric, form, in_rounds):
    rng = np.random.default_rng(seed)
    rows = holey_rows(rng, n_rows, n_columns + 12 * (metric in ("cosine", "correlation")))
    labels = some_labels(rng, n_rows, min(k, n_rows - 1))
    with pytest.MonkeyPatch.context() as patch:
        if in_rounds:
            patch.setattr(distance_sums, "_LEAST_BLOCK", 32)
            patch.setattr(distance_sums, "_WORK_TO_ADD", 0)
        found = silhouette_samples(form(rows), labels, metric=metric)
    slack = 1e-5 if form is np.float32 else 1e-10
    np.testing.assert_allclose(found, by_definition(rows, labels, metric), atol=slack)


@given(oracles.awkward_rows().filter(lambda rows: len(rows) > 3), oracles.SEEDS)
def test_duplicates_outliers_and_extreme_scales_lose_no_precision(rows, seed):
    labels = some_labels(np.random.default_rng(seed), len(rows), 3)
    expected = by_definition(rows.astype(float), labels)
    np.testing.assert_allclose(silhouette_samples(rows, labels), expected, atol=1e-5)


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
def test_equal_sparse_rows_are_no_distance_apart(metric):
    rows = np.repeat(np.random.default_rng(0).random((2, 30)).round(1) * 1e3 / 7, 3, axis=0)
    values = silhouette_samples(scipy.sparse.csr_array(rows), [0, 0, 0, 1, 1, 1], metric=metric)
    assert values.tolist() == [1] * 6


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("k", [4, 2000])
def test_threads_change_no_bit(form, k):
    rng = np.random.default_rng(0)
    rows, labels = holey_rows(rng, 2300, 5), some_labels(rng, 2300, k)
    one, *others = (silhouette_samples(form(rows), labels, n_jobs=n) for n in (1, 2, 8))
    assert all((one == other).all() for other in others)
    np.testing.assert_allclose(one, by_definition(rows, labels), atol=1e-5)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("sample", [None, np.arange(3, 1100, 7)])
def test_one_pass_serves_several_labellings_and_a_sample_gets_exact_values(form, sample):
    rng = np.random.default_rng(0)
    rows = holey_rows(rng, 1100, 40)
    labellings = np.array([some_labels(rng, 1100, k) for k in (2, 5, 3)], np.uint8)
    points = checked_points(form(rows), "cosine", None, Threads())
    expected = np.array([by_definition(rows, labels, "cosine") for labels in labellings])
    found = silhouettes(points, labellings, Threads(), sample)
    np.testing.assert_allclose(
        found, expected if sample is None else expected[:, sample], atol=1e-6
    )


@pytest.mark.parametrize(("dtype", "slack"), [(np.float32, 1e-5), (np.float64, 1e-11)])
def test_products_of_wide_rows_lose_nothing_on_close_pairs_or_far_from_the_origin(dtype, slack):
    rng = np.random.default_rng(0)
    labels = np.arange(400) % 100
    places = np.repeat(rng.normal(size=(50, 70)), 2, axis=0) + 1e-3 * rng.normal(size=(100, 70))
    rows = (100 + places[labels] + 1e-3 * rng.normal(size=(400, 70))).astype(dtype)
    points = checked_points(rows, "euclidean", None, Threads())
    assert isinstance(quickest_strips(points, np.arange(400), Threads()), ProductStrips)
    expected = by_definition(rows.astype(float), labels)
    np.testing.assert_allclose(silhouette_samples(rows, labels), expected, atol=slack)


def test_memory_is_linear_even_with_a_cluster_for_every_other_row():
    rows, labels = oracles.blobs(8000, 2, 5), np.arange(8000) // 2
    silhouette_score(rows[:9], labels[:9])
    tracemalloc.start()
    silhouette_score(rows, labels, n_jobs=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 << 20


def test_ruspini_has_the_published_silhouette(data):
    rows = pl.read_csv(data / "tables" / "ruspini.csv").select("x", "y").to_numpy()
    labels = cdist(rows, rows[[9, 31, 51, 69]]).argmin(axis=1)
    assert silhouette_score(rows, labels) == pytest.approx(0.737657, abs=1e-6)


@given(oracles.SEEDS, oracles.WIDTHS, st.integers(2, 30), st.sampled_from(FORMS))
def test_the_other_scores_are_scikit_learns(seed, n_columns, k, form):
    rng = np.random.default_rng(seed)
    rows, labels = holey_rows(rng, 400, n_columns), some_labels(rng, 400, k)
    for score in calinski_harabasz_score, davies_bouldin_score:
        expected = getattr(sklearn.metrics, score.__name__)(rows, labels)
        assert score(form(rows), labels) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("score", SCORES)
def test_float32_far_from_the_origin(score):
    rows, labels = np.float32([[0], [1], [10], [11], [13]]), [0, 0, 1, 1, 1]
    assert score(rows + np.float32(1e6), labels) == pytest.approx(score(rows, labels))


def test_clusters_with_no_spread_or_no_gap():
    labels = [0, 0, 1, 1]
    assert [score([[0], [0], [1], [1]], labels) for score in SCORES] == [1, np.inf, 0]
    assert [score([[0], [2], [0], [2]], labels) for score in SCORES] == [-0.5, 0, np.inf]
    assert [score([[3]] * 4, labels) for score in SCORES] == [0, 0, 0]


@pytest.mark.parametrize(
    "labels",
    [
        ["b", "b", "a", "a", "c"],
        [1, 1, "1", "1", 2.5],
        [(0, 1), (0, 1), (1, 0), (1, 0), (1, 1)],
        np.array([[7], [7], [-1], [-1], [2**60]]),
        pd.Series(list("xxyyz"), dtype="category"),
        pl.Series(list("xxyyz")),
    ],
)
def test_labels_may_be_anything_hashable(labels):
    rows = np.array([[0], [1], [5], [7], [20]])
    expected = by_definition(rows, np.array([0, 0, 1, 1, 2]))
    np.testing.assert_allclose(silhouette_samples(rows, labels), expected)


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0, 0], "at least 2 clusters.*has 1 for 3 rows"),
        ([0, 1, 2], "fewer clusters than rows"),
        ([0, 1], "one label for each of the 3 rows"),
        ([[0], [1], [1]], "hashable"),
        ("aab", "must be a sequence"),
        (None, "must be a sequence"),
        ([0, None, 0], "no value at row 1"),
        (np.array([0, 0, np.nan]), "no value at row 2"),
        (pd.Series(["a", "a", None], dtype="string"), "no value at row 2"),
    ],
)
def test_bad_labels_are_explained(score, labels, message):
    with pytest.raises(InputError, match=message):
        score([[0], [1], [2]], labels)


def test_a_timestamp_beside_sparse_columns_costs_no_precision():
    rows = np.column_stack([np.full(4, 1.7e9), [0, 1, 10, 11]])
    sparse, labels = scipy.sparse.csr_array(rows), [0, 0, 1, 1]
    assert silhouette_score(sparse, labels) == pytest.approx((9.5 / 10.5 + 8.5 / 9.5) / 2)
    assert calinski_harabasz_score(sparse, labels) == pytest.approx(200)
    assert davies_bouldin_score(sparse, labels) == pytest.approx(0.1)
