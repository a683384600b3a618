"""The `InductiveClusterer` estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, MetaEstimatorMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.validation import check_is_fitted, validate_data

from shoal.cluster.checks import random_generator, real_number, refuse_parts
from shoal.compute.arrays import Array
from shoal.compute.parameters import one_of
from shoal.errors import InputError
from shoal.estimators.classifiers import NAMES, named_classifier

# So many rows measure an accuracy to within a percentage point.
_MOST_HELD_OUT = 10_000


def _held_out_weights(labels: Array, share: float, rng: np.random.Generator) -> Array:
    """Hold out a `share` of each cluster: at least one row, but never its last.

    Returns 0 for a row that stays, and for the others how many rows each stands for.
    """
    _, clusters, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    counts = np.minimum(np.ceil(sizes * min(share, _MOST_HELD_OUT / len(labels))), sizes - 1)
    order = np.lexsort((rng.random(len(labels)), clusters))
    ranks = np.empty(len(labels))
    ranks[order] = np.arange(len(labels)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.where(ranks < counts[clusters], (sizes / np.maximum(counts, 1))[clusters], 0.0)


def _takes_distances(clusterer: Any) -> bool:
    return getattr(clusterer, "metric", None) == "precomputed"


class InductiveClusterer(MetaEstimatorMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Gives any clustering a `predict`, by training a classifier on its labels.

    Parameters
    ----------
    clusterer : estimator
        Anything with `fit_predict`, of Shoal or scikit-learn. It is cloned.
    classifier : {"knn", "forest", "bayes"} or estimator, default="knn"
        Five nearest neighbours under the clusterer's metric, a random forest, or Gaussian naive
        Bayes. These see the rows as a pipeline's last step does. An instance gets them as they are.
    holdout : float, default=0.2
        The share of each cluster to measure accuracy on, up to about 10,000 rows in all. 0 skips
        that. The final classifier is trained on every row.
    random_state : int, numpy.random.Generator, numpy.random.RandomState or None, default=0
        The seed of the held-out rows and of the forest.
    n_jobs : int or None, default=None
        How many threads a named classifier uses. None is every usable core.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The clusterer's labels. Noise, such as DBSCAN's -1, is learnt like any cluster.
    holdout_accuracy_ : float
        How often a classifier trained without a row gives it the clusterer's label. Clusters of one
        row cannot be tested, and are not counted. NaN if no row was held out.
    clusterer_, classifier_ : estimator
        The fitted clusterer and classifier.

    Examples
    --------
    >>> from shoal import AgglomerativeClustering, InductiveClusterer
    >>> model = InductiveClusterer(AgglomerativeClustering(2)).fit([[0], [1], [2], [20], [21]])
    >>> model.predict([[3], [18]]).tolist(), model.holdout_accuracy_
    ([0, 1], 1.0)
    """

    def __init__(
        self,
        clusterer: Any,
        classifier: Any = "knn",
        *,
        holdout: float = 0.2,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.clusterer = clusterer
        self.classifier = classifier
        self.holdout = holdout
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        if isinstance(self.clusterer, type) or not hasattr(self.clusterer, "fit_predict"):
            raise InputError(
                "`clusterer` must be an estimator with fit_predict, such as "
                f"AgglomerativeClustering(3), not {self.clusterer!r}."
            )
        if isinstance(self.classifier, type) or not hasattr(self.classifier, "predict"):
            one_of("classifier", self.classifier, NAMES)
        if real_number("holdout", self.holdout) >= 1:
            raise InputError(f"`holdout` is a share, so it must be below 1, not {self.holdout!r}.")

    def _seen(self, X: Any) -> tuple[Any, Any]:
        """Return the last step of the clusterer, and the rows that the classifier gets for `X`."""
        last = self.clusterer_
        while isinstance(last, Pipeline) and isinstance(self.classifier, str):
            if len(last) > 1 and not hasattr(last[:-1], "transform"):
                # A step such as t-SNE cannot place new rows.
                return None, X
            last, X = last[-1], last[:-1].transform(X) if len(last) > 1 else X
        return last, X

    def _trained(self, last: Any, rows: Any, labels: Array, seed: int) -> Any:
        if (labels == labels[0]).all():
            # Many classifiers refuse a single class.
            model = DummyClassifier()
        elif isinstance(self.classifier, str):
            model = named_classifier(self.classifier, last, rows, seed, self.n_jobs)
        else:
            model = clone(self.classifier)
        return model.fit(rows, labels)

    def _accuracy(self, last: Any, rows: Any, labels: Array, weights: Array, seed: int) -> float:
        kept, held = np.flatnonzero(weights == 0), np.flatnonzero(weights)
        if not len(held):
            return np.nan
        if _takes_distances(last):
            rows = _safe_indexing(
                rows if hasattr(rows, "shape") else np.asarray(rows), kept, axis=1
            )
        known, new = (_safe_indexing(indexable(rows)[0], part) for part in (kept, held))
        right = self._trained(last, known, labels[kept], seed).predict(new) == labels[held]
        return float(np.average(right, weights=weights[held]))

    def fit(self, X: Any, y: Any = None, **parameters: Any) -> Self:
        """Cluster `X` and learn the labels. `parameters` go to the clusterer. `y` is ignored."""
        # If this fit fails, the last one must not go on predicting.
        self.__dict__.pop("classifier_", None)
        self._check_parameters()
        refuse_parts(X)
        rng = random_generator(self.random_state)
        if _takes_distances(self.clusterer) and np.ndim(X) == 1:
            raise InputError(
                "A classifier needs the square matrix of distances. Use SciPy's squareform."
            )
        self.clusterer_ = clone(self.clusterer)
        labels = np.asarray(self.clusterer_.fit_predict(X, **parameters))
        validate_data(self, X, skip_check_array=True)
        (last, rows), seed = self._seen(X), int(rng.integers(2**31))
        weights = _held_out_weights(labels, self.holdout, rng)
        self.holdout_accuracy_ = self._accuracy(last, rows, labels, weights, seed)
        self.labels_, self.classifier_ = labels, self._trained(last, rows, labels, seed)
        return self

    def predict(self, X: Any) -> Array:
        """Return the cluster that the classifier gives each row."""
        check_is_fitted(self, "classifier_")
        # Only the classifier knows what values it takes, but no table is one-dimensional.
        flat = getattr(X, "ndim", 2) == 1 and hasattr(self, "n_features_in_")
        validate_data(self, X, reset=False, skip_check_array=not flat)
        return np.asarray(self.classifier_.predict(self._seen(X)[1]))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.clusterer, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.clusterer).input_tags
        tags.input_tags.sparse &= self.classifier != "bayes"
        return tags
