import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import scipy.spatial
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

from shoal import InputError, KMeans, KMedoids, TooLargeError
from tests.cluster import oracles


@pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
@parametrize_with_checks([KMeans()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


def test_float32_far_from_the_origin():
    rows = np.float32(1e6) + np.array([[0], [1], [10], [11]], np.float32)
    model = KMeans(2).fit(rows)
    assert model.inertia_ == 1
    assert (model.predict(rows) == model.labels_).all()
    assert model.transform(rows).min(axis=1).tolist() == [0.5] * 4


@pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
@given(oracles.awkward_rows(), st.integers(1, 40))
def test_predict_and_score_repeat_the_fit(rows, k):
    model = KMeans(min(k, len(rows))).fit(rows)
    assert (model.predict(rows) == model.labels_).all()
    assert model.score(rows) == -model.inertia_
    expected = np.sqrt(oracles.costs(rows, model.cluster_centers_))
    np.testing.assert_allclose(model.transform(rows), expected, rtol=1e-5)


def test_rows_midway_between_centres_are_predicted_as_they_were_labelled():
    for seed in range(30):
        rows = np.random.default_rng(seed).integers(4, size=(40, 2))
        model = KMeans(5, metric="manhattan", random_state=seed).fit(rows)
        assert (model.predict(rows) == model.labels_).all()


@pytest.mark.parametrize("metric", oracles.METRICS)
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array, scipy.sparse.coo_matrix])
def test_new_rows_are_measured_as_scipy_does(metric, form):
    rows, new = np.split(oracles.blobs(600, 11, 5), 2)
    model = KMeans(21, metric=metric).fit(form(rows))
    name = "cityblock" if metric == "manhattan" else metric
    expected = scipy.spatial.distance.cdist(new, model.cluster_centers_, name)
    np.testing.assert_allclose(model.transform(form(new)), expected, atol=1e-9)
    assert (model.predict(form(new)) == expected.argmin(axis=1)).all()
    costs = expected.min(axis=1) ** (2 if metric == "euclidean" else 1)
    weights = np.arange(300)
    assert model.score(form(new), sample_weight=weights) == pytest.approx(-costs @ weights)


def test_new_rows_may_be_of_the_other_float_type():
    rows = oracles.blobs(300, 4, 3)
    for fitted, asked in (np.float32, np.float64), (np.float64, np.float32):
        model = KMeans(3).fit(rows.astype(fitted))
        oracles.assert_nearest(
            rows.astype(asked), model.cluster_centers_, model.predict(rows.astype(asked))
        )


def test_a_huge_sparse_matrix_is_never_made_dense():
    rows = scipy.sparse.random_array((100_000, 200_000), density=2e-5, rng=0, format="csr")
    assert KMeans(2, metric="cosine", max_iter=2).fit(rows).cluster_centers_.shape == (2, 200_000)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_column_names(frame):
    table = frame({"x": [0, 1, 10, 11, 12], "y": [0.0, 0, 5, 5, 5]})
    model = KMeans(2).fit(table)
    assert model.labels_.tolist() == [1, 1, 0, 0, 0]
    assert model.feature_names_in_.tolist() == ["x", "y"]
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[["y", "x"]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_gap_in_a_frame_is_named_by_row_and_column(frame):
    with pytest.raises(InputError, match="NaN at row 2, column 1"):
        KMeans(2).fit(frame({"x": [0, 1, 2], "y": [1, 2, None]}))


def test_it_must_be_fitted_first_and_can_then_be_pickled():
    rows = oracles.blobs(50, 2, 2)
    with pytest.raises(NotFittedError):
        KMeans().predict(rows)
    model = KMeans(2).fit(rows)
    assert (pickle.loads(pickle.dumps(model)).predict(rows) == model.labels_).all()


def test_a_failed_fit_leaves_nothing_to_predict_with():
    model = KMeans(2).fit(oracles.blobs(9, 2, 2))
    with pytest.raises(InputError):
        model.fit(np.ones((1, 500)))
    with pytest.raises(NotFittedError):
        model.predict(np.ones((1, 500)))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("values", [np.array(["2020", "NaT", "2021"], "M8[ms]"), ["a", "b", "c"]])
def test_dates_and_text_are_refused_by_name(frame, values):
    with pytest.raises(InputError, match="column 'when'"):
        KMeans(2).fit(frame({"x": [1.0, 2, 3], "when": values}))


def test_pandas_columns_may_be_numbered_nullable_or_narrow():
    rows = oracles.blobs(20, 2, 2).astype(np.float32)
    assert KMeans(2).fit(pd.DataFrame(rows)).cluster_centers_.dtype == np.float32
    with pytest.raises(InputError, match="NaN at row 1, column 0"):
        KMeans(2).fit(pd.DataFrame({"x": pd.array([1, None, 3]), "y": [True, False, True]}))


ROWS = np.array([[0, 0], [0, 2], [0, 4], [9, 0], [9, 2]])


@pytest.mark.parametrize(
    "rows",
    [
        ROWS.tolist(),
        ROWS.astype(">i4"),
        ROWS.astype(object),
        pd.DataFrame(ROWS.astype(">f8")),
        pd.DataFrame(ROWS).astype("Int64"),
        pd.DataFrame(ROWS).astype(pd.SparseDtype(np.float32, 0)),
    ],
)
def test_numbers_are_the_same_however_they_are_held(rows):
    model = KMeans(2).fit(rows)
    assert (model.inertia_, model.predict(rows).tolist()) == (10, [0, 0, 0, 1, 1])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0, 1], [2]], "different lengths"),
        ([[0, 1], [2, None]], "NaN at row 1, column 1"),
        (list(np.ma.masked_equal(ROWS, 4)), "NaN at row 2, column 1"),
        (list(ROWS.astype("M8[s]")), "datetime"),
        (np.ma.array(ROWS.astype("M8[s]")), "datetime"),
        (np.ma.array(ROWS + 1j), "complex"),
    ],
)
def test_gaps_and_dates_never_pass_for_numbers(rows, message):
    for method in KMeans(2).fit, KMeans(2).fit(ROWS).predict:
        with pytest.raises(InputError, match=message):
            method(rows)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_a_row_has_the_same_distances_alone_as_among_many(dtype, metric):
    rows = oracles.blobs(5000, 9, 3).astype(dtype)
    model = KMeans(3, metric=metric, refine=False).fit(rows[:99])
    assert (model.transform(rows[:50]) == model.transform(rows)[:50]).all()


def test_long_identifiers_in_an_array_stay_apart():
    rows = 2**60 + np.array([[0], [0], [0], [1], [1]])
    model = KMedoids(2, metric="hamming").fit(rows)
    assert model.labels_.tolist() == model.predict(rows).tolist() == [0, 0, 0, 1, 1]


@pytest.mark.parametrize("metric", oracles.METRICS)
def test_a_sparse_product_is_taken_unsorted_and_left_so(metric):
    factors = (scipy.sparse.random_array((30, 30), density=0.3, rng=s).tocsr() for s in (0, 1))
    rows = next(factors) @ next(factors)
    columns = rows.indices.copy()
    model = KMeans(3, metric=metric).fit(rows)
    np.testing.assert_allclose(model.transform(rows), model.transform(rows.toarray()), atol=1e-7)
    assert not rows.has_sorted_indices
    assert (rows.indices == columns).all()


def test_a_table_of_distances_that_cannot_fit_is_refused():
    model = KMeans(1).fit([[0.0]])
    model.cluster_centers_ = np.zeros((10**6, 1))
    with pytest.raises(TooLargeError, match="table of distances"):
        model.transform(np.zeros((10**6, 1)))
