import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from shoal import InputError, KMedoids
from tests.cluster import oracles

METRICS = "euclidean manhattan minkowski chebyshev cosine correlation hamming jaccard"


def unfair_checks(model):
    """Those whose input is wrong for the metric."""
    return {
        "hamming": {"check_clustering": "All its numbers differ, so all its distances are 1."},
        "precomputed": {
            "check_clustering": "It fits on rows, not on their distances.",
            "check_estimators_nan_inf": "It predicts from too few columns, which is refused first.",
        },
    }.get(model.metric, {})


@pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
@parametrize_with_checks(
    [KMedoids(metric=metric) for metric in ("euclidean", "gower", "hamming", "precomputed")],
    expected_failed_checks=unfair_checks,
)
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("metric", "form"),
    [(metric, np.asarray) for metric in METRICS.split()]
    + [(metric, scipy.sparse.csr_array) for metric in ("euclidean", "cosine", "jaccard")],
)
def test_rows_are_measured_as_scipy_does(metric, form):
    rows, new = np.split(oracles.blobs(200, 11, 5).round().clip(0), 2)
    power = {"p": 3} if metric == "minkowski" else {}
    model = KMedoids(5, metric=metric, **power).fit(form(rows))
    model = pickle.loads(pickle.dumps(model))
    assert (model.cluster_centers_ == rows[model.medoid_indices_]).all()
    assert (model.predict(form(rows)) == model.labels_).all()
    assert model.score(form(rows)) == -model.inertia_

    name = "cityblock" if metric == "manhattan" else metric
    expected = cdist(new, model.cluster_centers_, name, **power)
    np.testing.assert_allclose(model.transform(form(new)), expected, atol=1e-9)
    score = model.score(form(new), sample_weight=np.arange(100))
    assert score == pytest.approx(-expected.min(axis=1) @ np.arange(100))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_gower_takes_a_frame_with_categories_and_gaps(frame):
    people = frame({"age": [20, 22, 24, None, 60], "drink": ["tea", "tea", "tea", "gin", "gin"]})
    model = KMedoids(2, metric="gower").fit(people)
    assert model.labels_.tolist() == [0, 0, 0, 1, 1]
    assert list(model.cluster_centers_["drink"]) == ["tea", "gin"]
    assert model.inertia_ == pytest.approx(0.05)
    assert model.transform(frame({"age": [42], "drink": ["ale"]}))[0, 0] == pytest.approx(0.75)


def test_a_row_with_no_weight_does_not_stretch_gowers_ranges():
    model = KMedoids(1, metric="gower").fit([[0], [1], [4], [400]], sample_weight=[1, 1, 1, 0])
    assert model.transform([[0], [3], [400]]).ravel().tolist() == [0.25, 0.5, 1]


def test_hamming_takes_lists_of_text():
    model = KMedoids(2, metric="hamming").fit([["a", "x"], ["a", "x"], ["b", "y"]])
    assert model.cluster_centers_.tolist() == [["a", "x"], ["b", "y"]]
    assert model.predict([["c", "y"]]).tolist() == [1]


def test_precomputed_new_rows_are_distances_to_the_fitted_ones():
    rows, new = np.split(oracles.blobs(120, 3, 4), [90])
    given, plain = KMedoids(4, metric="precomputed").fit(pdist(rows)), KMedoids(4).fit(rows)
    assert given.cluster_centers_ is None
    assert (given.predict(cdist(new, rows)) == plain.predict(new)).all()
    np.testing.assert_allclose(given.transform(cdist(new, rows)), plain.transform(new))
    np.testing.assert_allclose(
        cross_val_score(given, cdist(rows, rows), cv=2), cross_val_score(plain, rows, cv=2)
    )
    with pytest.raises(InputError, match="negative"):
        given.predict(-cdist(new, rows))
    with pytest.raises(ValueError, match="90 features"):
        given.predict(new)


def test_weights_that_are_all_zero_are_named_as_the_fault():
    with pytest.raises(ValueError, match="`sample_weight` is zero for every row"):
        KMedoids(2).fit([[0], [1], [2]], sample_weight=0)
