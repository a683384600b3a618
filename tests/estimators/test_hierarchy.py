import pickle

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.utils.estimator_checks import parametrize_with_checks

from shoal import AgglomerativeClustering, DivisiveClustering, InputError, TooLargeError, linkage

LINE = np.array([[0.0], [1], [3], [7], [15]])


@parametrize_with_checks(
    [AgglomerativeClustering(), DivisiveClustering(), DivisiveClustering(method="bisecting")]
)
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_clusters", [2, None])
@pytest.mark.parametrize(
    "model",
    [
        AgglomerativeClustering(linkage="complete"),
        DivisiveClustering(),
        DivisiveClustering(method="bisecting"),
    ],
)
def test_a_threshold_replaces_the_count(model, n_clusters):
    model.set_params(n_clusters=n_clusters, distance_threshold=3).fit(LINE)
    assert (model.labels_.tolist(), model.n_clusters_) == ([0, 0, 0, 1, 2], 3)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (AgglomerativeClustering(3, distance_threshold=1), "not both"),
        (AgglomerativeClustering(None), "`n_clusters`"),
        (AgglomerativeClustering(6), "only 5 rows"),
        (AgglomerativeClustering(distance_threshold=-1), "`distance_threshold`"),
        (AgglomerativeClustering(linkage="diana"), "`linkage`"),
        (AgglomerativeClustering(metric="cosine"), "Euclidean"),
        (DivisiveClustering(method="ward"), "`method`"),
        (DivisiveClustering(6, method="bisecting"), "only 5 rows"),
    ],
)
def test_a_bad_request_is_refused(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(LINE)
    assert not hasattr(model, "linkage_matrix_")


@pytest.mark.parametrize(
    "model", [AgglomerativeClustering(linkage="average"), DivisiveClustering()]
)
def test_mixed_frames_and_given_distances_are_taken(model):
    frame = pl.DataFrame({"drink": ["tea", "tea", "gin", None], "age": [20, 22, 60, 64]})
    assert model.set_params(metric="gower").fit_predict(frame).tolist() == [0, 0, 1, 1]
    assert model.feature_names_in_.tolist() == ["drink", "age"]
    for distances in pdist(LINE), squareform(pdist(LINE)):
        labels = model.set_params(metric="precomputed").fit_predict(distances)
        assert labels.tolist() == [0, 0, 0, 0, 1]


def test_a_refusal_for_memory_names_the_estimators_own_parameter():
    with pytest.raises(TooLargeError, match=r"16 TB.*`linkage='ward'`"):
        AgglomerativeClustering(linkage="average").fit(np.zeros((2_000_000, 1)))


def test_a_hierarchy_finished_later_is_that_of_the_rows_as_they_were():
    rows = np.random.default_rng(0).normal(size=(100, 2))
    expected = linkage(rows, "bisecting", random_state=3)
    model = DivisiveClustering(method="bisecting", random_state=3).fit(rows)
    rows[:] = 0
    assert (model.linkage_matrix_ == expected).all()


def test_a_pickle_holds_the_hierarchy_and_not_the_rows():
    rows = np.random.default_rng(0).normal(size=(100, 2))
    saved = pickle.dumps(DivisiveClustering(method="bisecting").fit(rows))
    assert rows[0].tobytes() not in saved
    assert (pickle.loads(saved).linkage_matrix_ == linkage(rows, "bisecting")).all()
