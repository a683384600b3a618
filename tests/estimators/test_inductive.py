import numpy as np
import polars as pl
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from shoal import AgglomerativeClustering, DivisiveClustering, InductiveClusterer, InputError
from shoal.estimators.classifiers import NeighbourVote

TRUTH = np.repeat([0, 1, 2], [30, 20, 10])
CENTRES = np.array([[0.0, 0], [20, 0], [0, 20]])
ROWS = CENTRES[TRUTH] + np.random.default_rng(0).normal(size=(60, 2))


class Fixed(ClusterMixin, BaseEstimator):
    def fit(self, X, y=None, labels=None):
        self.labels_ = labels
        return self


@parametrize_with_checks([InductiveClusterer(DivisiveClustering(3))])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classifier", ["knn", "forest", "bayes", LogisticRegression()])
def test_new_rows_join_the_cluster_around_them(classifier):
    model = InductiveClusterer(AgglomerativeClustering(3), classifier).fit(ROWS)
    assert (model.labels_ == TRUTH).all()
    assert model.predict(CENTRES).tolist() == [0, 1, 2]
    assert model.holdout_accuracy_ == 1


@pytest.mark.parametrize("clusterer", [DBSCAN(eps=3), GaussianMixture(3, random_state=0)])
def test_the_clusterers_of_scikit_learn_serve_too(clusterer):
    model = InductiveClusterer(clusterer).fit(ROWS)
    assert model.predict(CENTRES).tolist() == model.labels_[[0, 30, 50]].tolist()
    assert not hasattr(clusterer, "n_features_in_")


def test_accuracy_is_measured_on_rows_that_the_classifier_has_not_seen():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(1000, 2)), rng.integers(2, size=1000)
    model = InductiveClusterer(Fixed()).fit(rows, labels=labels)
    assert (model.predict(rows) == labels).all()
    assert 0.4 < model.holdout_accuracy_ < 0.6


def test_tiny_clusters_count_for_just_their_rows():
    labels = np.repeat([0, 1, 2, 3], [54, 3, 2, 1])
    model = InductiveClusterer(Fixed(), DummyClassifier()).fit(ROWS, labels=labels)
    assert model.holdout_accuracy_ == pytest.approx(54 / 59)


def test_clusters_of_one_row_are_predicted_but_not_tested():
    model = InductiveClusterer(DivisiveClustering(3)).fit(CENTRES)
    assert model.predict(CENTRES + 1).tolist() == [0, 1, 2]
    assert np.isnan(model.holdout_accuracy_)


def test_a_single_cluster_needs_no_classifier():
    model = InductiveClusterer(DivisiveClustering(1), LogisticRegression()).fit(ROWS)
    assert (model.predict(CENTRES).tolist(), model.holdout_accuracy_) == ([0, 0, 0], 1)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_neighbours_are_those_of_the_clusterers_metric(metric):
    rows = [[1, 0, 0], [2, 0, 0], [3, 0, 0], [0, 90, 0], [0, 99, 0]]
    model = InductiveClusterer(DivisiveClustering(metric=metric)).fit(rows)
    assert model.predict([[0, 1, 0], [70, 60, 0]]).tolist() == [1, 0]


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_the_vote_is_that_of_scikit_learn(form, metric):
    rng = np.random.default_rng(0)
    (rows, new), labels = rng.normal(size=(2, 200, 3)), rng.integers(6, size=200) * 7
    ours = NeighbourVote(5, metric, 2, None).fit(form(rows), labels)
    theirs = KNeighborsClassifier(weights="distance", metric=metric).fit(rows, labels)
    np.testing.assert_allclose(ours.predict_proba(form(new)), theirs.predict_proba(new))
    assert (ours.predict(form(new)) == theirs.predict(new)).all()


def test_neighbours_are_measured_after_a_pipelines_scaling():
    rng = np.random.default_rng(0)
    side = np.arange(40) % 2
    rows = np.column_stack([side, side, side, rng.normal(size=40) * 1e6])
    model = InductiveClusterer(make_pipeline(StandardScaler(), AgglomerativeClustering())).fit(rows)
    assert (model.predict(rows * [1, 1, 1, -1]) == side).all()


@pytest.mark.parametrize("classifier", ["knn", "forest", "bayes"])
def test_mixed_columns_with_gaps_can_be_predicted(classifier):
    frame = pl.DataFrame(
        {"age": [20, 22, None, 25, 60, 64, 61], "drink": ["tea"] * 4 + ["gin"] * 3}
    )
    model = InductiveClusterer(DivisiveClustering(metric="gower"), classifier).fit(frame)
    new = pl.DataFrame({"age": [70, None], "drink": ["gin", "tea"]})
    assert model.predict(new).tolist() == [1, 0]


def test_given_distances_and_sparse_rows_can_be_predicted():
    model = InductiveClusterer(DivisiveClustering(3, metric="precomputed")).fit(cdist(ROWS, ROWS))
    assert (model.predict(cdist(CENTRES, ROWS)).tolist(), model.holdout_accuracy_) == ([0, 1, 2], 1)
    model = InductiveClusterer(DivisiveClustering(3)).fit(scipy.sparse.coo_array(ROWS))
    assert model.predict(CENTRES).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "options",
    [{"clusterer": "ward"}, {"clusterer": DBSCAN}, {"classifier": "tree"}, {"holdout": 1}],
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(InputError, match=f"`{next(iter(options))}`"):
        InductiveClusterer(**{"clusterer": DBSCAN(), **options}).fit(ROWS)


@pytest.mark.parametrize("classifier", ["knn", "forest", "bayes"])
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e11), (1e-10, 0), (1e50, 0)])
def test_units_and_offsets_do_not_mislead_a_classifier(classifier, scale, offset):
    rows = np.tile(ROWS, 10) * scale + offset
    model = InductiveClusterer(AgglomerativeClustering(3), classifier, holdout=0).fit(rows)
    assert model.predict(np.tile(CENTRES, 10) * scale + offset).tolist() == [0, 1, 2]


@pytest.mark.parametrize("classifier", ["knn", "forest"])
@pytest.mark.parametrize(("metric", "p"), [("chebyshev", 2), ("minkowski", 3), ("hamming", 2)])
def test_sparse_rows_can_be_predicted_under_any_metric(classifier, metric, p):
    rows = scipy.sparse.csr_array(CENTRES[TRUTH])
    clusterer = AgglomerativeClustering(3, linkage="average", metric=metric, p=p)
    model = InductiveClusterer(clusterer, classifier, holdout=0).fit(rows)
    assert (model.predict(rows) == TRUTH).all()


def test_bayes_refuses_sparse_rows_by_name():
    with pytest.raises(InputError, match="`classifier='bayes'` takes no sparse"):
        InductiveClusterer(AgglomerativeClustering(3), "bayes").fit(scipy.sparse.csr_array(ROWS))
