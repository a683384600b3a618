"""The classifiers that `InductiveClusterer` knows by name, made to suit a clusterer's metric."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shoal.cluster.distances import checked_objects, new_objects
from shoal.compute.arrays import Array
from shoal.compute.blocks import spans
from shoal.compute.threads import Threads
from shoal.distance.coding import MIXED_METRICS, Coding, columns_of
from shoal.distance.tables import distance_table
from shoal.errors import InputError

NAMES = ("knn", "forest", "bayes")

_NEIGHBOURS = 5
_DISTANCES_AT_ONCE = 1 << 22
# scikit-learn lacks these metrics, or fails under them on categories, constant or sparse rows.
_OWN_METRICS = ("correlation", "gower", "hamming", "jaccard")
_OWN_IF_SPARSE = ("chebyshev", "minkowski")


class NeighbourVote(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Nearest neighbours under one of Shoal's metrics, each weighted by its inverse distance."""

    def __init__(self, n_neighbours: int, metric: str, p: float, n_jobs: int | None) -> None:
        self.n_neighbours = n_neighbours
        self.metric = metric
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows and their classes."""
        self.objects_ = checked_objects(X, self.metric, Threads(self.n_jobs), self.p)
        self.classes_, self.numbers_ = np.unique(y, return_inverse=True)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return each class's share of the vote. Where rows are at distance 0, only they vote."""
        threads = Threads(self.n_jobs)
        fresh = new_objects(self.objects_, X, threads)
        votes = np.zeros((len(fresh), len(self.classes_)))
        for rows in spans(len(fresh), _DISTANCES_AT_ONCE // len(self.objects_)):
            table = distance_table(fresh[rows], self.objects_, threads, np.float64)
            nearest = np.argpartition(table, self.n_neighbours - 1)[:, : self.n_neighbours]
            gaps = np.take_along_axis(table, nearest, 1)
            least = gaps.min(axis=1, keepdims=True)
            weights = np.divide(least, gaps, out=np.ones_like(gaps), where=gaps > least)
            np.add.at(
                votes[rows], (np.arange(len(table))[:, None], self.numbers_[nearest]), weights
            )
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        """Return the class that wins each row's vote."""
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])


class ColumnCodes(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns mixed columns into numbers: ranges become 0 to 1, and categories whole numbers."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the ranges and the categories."""
        self.coding_ = Coding.of(columns_of(X), scaled=True)
        return self

    def transform(self, X: Any) -> Array:
        """Return the numbers, with NaN for gaps."""
        return self.coding_.apply(columns_of(X))


def _neighbours(clusterer: Any, metric: Any, n_rows: int, sparse: bool, n_jobs: int | None) -> Any:
    count, p = min(_NEIGHBOURS, n_rows), getattr(clusterer, "p", None) or 2
    if metric in _OWN_METRICS or (sparse and metric in _OWN_IF_SPARSE):
        return NeighbourVote(count, metric, p if metric == "minkowski" else 2, n_jobs)
    # By distance, so that the one row of a tiny cluster is not outvoted at its own place.
    model = KNeighborsClassifier(
        count,
        weights="distance",
        metric=metric,
        p=p,
        metric_params=getattr(clusterer, "metric_params", None),
        n_jobs=Threads(n_jobs).count,
    )
    # scikit-learn gets these distances from dot products, which lose them far from zero.
    centred = metric in ("euclidean", "minkowski") and not sparse
    return make_pipeline(StandardScaler(with_std=False), model) if centred else model


def named_classifier(
    name: str, clusterer: Any, n_rows: int, sparse: bool, seed: int, n_jobs: int | None
) -> Any:
    """Return an unfitted classifier for `n_rows` of the kind that `clusterer` takes."""
    metric = getattr(clusterer, "metric", "euclidean")
    if name == "knn":
        return _neighbours(clusterer, metric, n_rows, sparse, n_jobs)
    if name == "bayes" and sparse:
        raise InputError("`classifier='bayes'` takes no sparse data. Use 'knn' or 'forest'.")
    forest = RandomForestClassifier(random_state=seed, n_jobs=Threads(n_jobs).count)
    model = forest if name == "forest" else GaussianNB()
    if metric in MIXED_METRICS and not sparse:
        fill = SimpleImputer(strategy="median", keep_empty_features=True)
        return make_pipeline(ColumnCodes(), fill, model)
    # A forest works in float32, and Bayes blurs every column by a share of the widest.
    return make_pipeline(StandardScaler(with_mean=not sparse), model)
