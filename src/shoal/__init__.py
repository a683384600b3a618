"""Shoal finds what goes together in unlabelled data: clusters and association rules."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0.dev0"

if TYPE_CHECKING:
    from shoal.association.baskets import Baskets as Baskets
    from shoal.association.itemsets.frequent import frequent_itemsets as frequent_itemsets
    from shoal.association.itemsets.trie import SupportTrie as SupportTrie
    from shoal.association.recommending.recommender import Recommender as Recommender
    from shoal.association.results import Itemsets as Itemsets
    from shoal.association.results import Recommendations as Recommendations
    from shoal.association.results import Rules as Rules
    from shoal.association.rules.negative import negative_rules as negative_rules
    from shoal.association.rules.positive import association_rules as association_rules
    from shoal.cluster.choosing.choose import choose_k as choose_k
    from shoal.cluster.choosing.curves import elbow as elbow
    from shoal.cluster.choosing.result import KChoice as KChoice
    from shoal.cluster.scores.compactness import calinski_harabasz_score as calinski_harabasz_score
    from shoal.cluster.scores.compactness import davies_bouldin_score as davies_bouldin_score
    from shoal.cluster.scores.silhouette import silhouette_samples as silhouette_samples
    from shoal.cluster.scores.silhouette import silhouette_score as silhouette_score
    from shoal.errors import ContradictionError as ContradictionError
    from shoal.errors import InputError as InputError
    from shoal.errors import SearchFailedError as SearchFailedError
    from shoal.errors import ShoalError as ShoalError
    from shoal.errors import ShoalWarning as ShoalWarning
    from shoal.errors import TooLargeError as TooLargeError
    from shoal.estimators.constrained import ConstrainedKMeans as ConstrainedKMeans
    from shoal.estimators.fuzzy import FuzzyCMeans as FuzzyCMeans
    from shoal.estimators.kmeans import KMeans as KMeans

# Each name is imported on first use, because Numba, Polars and scikit-learn take seconds to load.
_HOMES = {
    "Baskets": "shoal.association.baskets",
    "ConstrainedKMeans": "shoal.estimators.constrained",
    "ContradictionError": "shoal.errors",
    "FuzzyCMeans": "shoal.estimators.fuzzy",
    "InputError": "shoal.errors",
    "Itemsets": "shoal.association.results",
    "KChoice": "shoal.cluster.choosing.result",
    "KMeans": "shoal.estimators.kmeans",
    "Recommendations": "shoal.association.results",
    "Recommender": "shoal.association.recommending.recommender",
    "Rules": "shoal.association.results",
    "SearchFailedError": "shoal.errors",
    "ShoalError": "shoal.errors",
    "ShoalWarning": "shoal.errors",
    "SupportTrie": "shoal.association.itemsets.trie",
    "TooLargeError": "shoal.errors",
    "association_rules": "shoal.association.rules.positive",
    "calinski_harabasz_score": "shoal.cluster.scores.compactness",
    "choose_k": "shoal.cluster.choosing.choose",
    "davies_bouldin_score": "shoal.cluster.scores.compactness",
    "elbow": "shoal.cluster.choosing.curves",
    "frequent_itemsets": "shoal.association.itemsets.frequent",
    "negative_rules": "shoal.association.rules.negative",
    "silhouette_samples": "shoal.cluster.scores.silhouette",
    "silhouette_score": "shoal.cluster.scores.silhouette",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shoal' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
