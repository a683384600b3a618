"""The classifiers that `InductiveClusterer` knows by name, made to suit a clusterer's metric."""

from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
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
from shoal.distance.compressed import is_sparse
from shoal.distance.points import Points
from shoal.distance.tables import distance_table
from shoal.errors import InputError

NAMES = ("knn", "forest", "bayes")

_NEIGHBOURS = 5
_DISTANCES_AT_ONCE = 1 << 22
_FEWEST_AT_ONCE = 16
# scikit-learn lacks these metrics, or fails under them on categories or constant rows.
_OWN_METRICS = ("correlation", "gower", "hamming", "jaccard")
# The power of each metric that a k-d tree can search by. With more columns it rules out too little.
_POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}
_MOST_COLUMNS_FOR_A_TREE = 15
_LEAF_ROWS = 48
# One row's search of a tree, and its part in growing a forest, in vectorised multiply-adds.
_WORK_TO_SEARCH, _WORK_TO_GROW = 20_000, 1000


class NeighbourVote(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Nearest neighbours under one of Shoal's metrics, each weighted by its inverse distance."""

    def __init__(self, n_neighbours: int, metric: str, p: float, n_jobs: int | None) -> None:
        self.n_neighbours = n_neighbours
        self.metric = metric
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows and their classes."""
        self.objects_ = rows = checked_objects(X, self.metric, Threads(self.n_jobs), self.p)
        assert isinstance(rows, Points)
        is_narrow = not rows.is_sparse and rows.n_columns <= _MOST_COLUMNS_FOR_A_TREE
        self.tree_ = None
        if is_narrow and rows.metric_name in _POWERS:
            self.tree_ = KDTree(rows.matrix, _LEAF_ROWS, balanced_tree=False)
        self.classes_, self.numbers_ = np.unique(y, return_inverse=True)
        return self

    def _neighbours(self, X: Any) -> tuple[Array, Array]:
        """Return the distances to each row's neighbours, and their places."""
        threads, count = Threads(self.n_jobs), self.n_neighbours
        fresh = new_objects(self.objects_, X, threads)
        if self.tree_ is not None and not fresh.is_sparse:
            power, workers = _POWERS[fresh.metric_name], threads.worth(len(fresh) * _WORK_TO_SEARCH)
            gaps, places = self.tree_.query(fresh.matrix, count, p=power, workers=workers)
            return gaps.reshape(-1, count), places.reshape(-1, count)
        gaps, places = np.empty((len(fresh), count)), np.empty((len(fresh), count), np.intp)

        def search(rows: slice) -> None:
            table = distance_table(fresh[rows], self.objects_, Threads(1), np.float64)
            places[rows] = np.argpartition(table, count - 1)[:, :count]
            gaps[rows] = np.take_along_axis(table, places[rows], 1)

        most = max(_DISTANCES_AT_ONCE // len(self.objects_), _FEWEST_AT_ONCE)
        threads.map(search, spans(len(fresh), most))
        return gaps, places

    def _ballots(self, X: Any) -> tuple[Array, Array]:
        """Return the class and the weight of each vote. Where rows are 0 away, only they vote."""
        gaps, places = self._neighbours(X)
        least = gaps.min(axis=1, keepdims=True)
        return self.numbers_[places], np.divide(least, gaps, np.ones_like(gaps), where=gaps > least)

    def predict_proba(self, X: Any) -> Array:
        """Return each class's share of the vote."""
        numbers, weights = self._ballots(X)
        votes = np.zeros((len(numbers), len(self.classes_)))
        np.add.at(votes, (np.arange(len(numbers))[:, None], numbers), weights)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> Array:
        """Return the class that wins each row's vote, or the first of those that tie."""
        numbers, weights = self._ballots(X)
        votes = np.einsum("ijk,ik->ij", numbers[:, :, None] == numbers[:, None], weights)
        wins = votes == votes.max(axis=1, keepdims=True)
        return np.asarray(
            self.classes_[numbers.min(axis=1, where=wins, initial=len(self.classes_))]
        )


class ColumnCodes(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns mixed columns into numbers: ranges become 0 to 1, and categories whole numbers."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the ranges and the categories."""
        self.coding_ = Coding.of(columns_of(X), scaled=True)
        return self

    def transform(self, X: Any) -> Array:
        """Return the numbers, with NaN for gaps."""
        return self.coding_.apply(columns_of(X))


def _neighbours(clusterer: Any, metric: Any, rows: Any, n_jobs: int | None) -> Any:
    shape, p = np.shape(rows), getattr(clusterer, "p", None) or 2
    count, params = min(_NEIGHBOURS, shape[0]), getattr(clusterer, "metric_params", None)
    # On wide dense rows, scikit-learn's matrix products are the quicker.
    is_quicker = is_sparse(rows) or shape[-1] <= _MOST_COLUMNS_FOR_A_TREE
    is_known = metric in (*_POWERS, "minkowski") or (metric == "cosine" and is_sparse(rows))
    if metric in _OWN_METRICS or (is_quicker and is_known and not params):
        return NeighbourVote(count, metric, p if metric == "minkowski" else 2, n_jobs)
    # By distance, so that the one row of a tiny cluster is not outvoted at its own place.
    model = KNeighborsClassifier(
        count,
        weights="distance",
        metric=metric,
        p=p,
        metric_params=params,
        n_jobs=Threads(n_jobs).count,
    )
    # scikit-learn gets these distances from dot products, which lose them far from zero.
    centred = metric in ("euclidean", "minkowski") and not is_sparse(rows)
    return make_pipeline(StandardScaler(with_std=False), model) if centred else model


def named_classifier(name: str, clusterer: Any, rows: Any, seed: int, n_jobs: int | None) -> Any:
    """Return an unfitted classifier for `rows` of the kind that `clusterer` takes."""
    metric, sparse = getattr(clusterer, "metric", "euclidean"), is_sparse(rows)
    if name == "knn":
        return _neighbours(clusterer, metric, rows, n_jobs)
    if name == "bayes" and sparse:
        raise InputError("`classifier='bayes'` takes no sparse data. Use 'knn' or 'forest'.")
    workers = Threads(n_jobs).worth(np.shape(rows)[0] * _WORK_TO_GROW)
    forest = RandomForestClassifier(random_state=seed, n_jobs=workers)
    model = forest if name == "forest" else GaussianNB()
    if metric in MIXED_METRICS and not sparse:
        fill = SimpleImputer(strategy="median", keep_empty_features=True)
        return make_pipeline(ColumnCodes(), fill, model)
    # A forest works in float32, and Bayes blurs every column by a share of the widest.
    return make_pipeline(StandardScaler(with_mean=not sparse), model)
