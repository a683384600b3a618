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
    from shoal.cluster.distances import pairwise_distances as pairwise_distances
    from shoal.cluster.hierarchy.cut import cut as cut
    from shoal.cluster.hierarchy.linkage import linkage as linkage
    from shoal.cluster.hierarchy.quality import (
        agglomerative_coefficient as agglomerative_coefficient,
    )
    from shoal.cluster.hierarchy.quality import cophenetic_correlation as cophenetic_correlation
    from shoal.cluster.hierarchy.quality import divisive_coefficient as divisive_coefficient
    from shoal.cluster.scores.compactness import calinski_harabasz_score as calinski_harabasz_score
    from shoal.cluster.scores.compactness import davies_bouldin_score as davies_bouldin_score
    from shoal.cluster.scores.silhouette import silhouette_samples as silhouette_samples
    from shoal.cluster.scores.silhouette import silhouette_score as silhouette_score
    from shoal.compute.progress import progress_bar as progress_bar
    from shoal.errors import ContradictionError as ContradictionError
    from shoal.errors import InputError as InputError
    from shoal.errors import SearchFailedError as SearchFailedError
    from shoal.errors import ShoalError as ShoalError
    from shoal.errors import ShoalWarning as ShoalWarning
    from shoal.errors import TooLargeError as TooLargeError
    from shoal.estimators.constrained import ConstrainedKMeans as ConstrainedKMeans
    from shoal.estimators.fuzzy import FuzzyCMeans as FuzzyCMeans
    from shoal.estimators.hierarchy import AgglomerativeClustering as AgglomerativeClustering
    from shoal.estimators.hierarchy import DivisiveClustering as DivisiveClustering
    from shoal.estimators.inductive import InductiveClusterer as InductiveClusterer
    from shoal.estimators.kmeans import KMeans as KMeans
    from shoal.estimators.medoids import KMedoids as KMedoids
    from shoal.report.tracing.door import trace as trace
    from shoal.tables.read import read_table as read_table
    from shoal.workflows.discovery.discover import discover_rules as discover_rules
    from shoal.workflows.discovery.result import Discovery as Discovery
    from shoal.workflows.pictures.image import segment_image as segment_image
    from shoal.workflows.pictures.result import ImageSegments as ImageSegments
    from shoal.workflows.rfm import rfm as rfm
    from shoal.workflows.segments.model import SegmentModel as SegmentModel
    from shoal.workflows.segments.result import Segments as Segments
    from shoal.workflows.segments.saved import load as load
    from shoal.workflows.segments.segment import segment as segment

# Each name is imported on first use, because Numba, Polars and scikit-learn take seconds to load.
_HOMES = {
    "AgglomerativeClustering": "shoal.estimators.hierarchy",
    "Baskets": "shoal.association.baskets",
    "ConstrainedKMeans": "shoal.estimators.constrained",
    "ContradictionError": "shoal.errors",
    "Discovery": "shoal.workflows.discovery.result",
    "DivisiveClustering": "shoal.estimators.hierarchy",
    "FuzzyCMeans": "shoal.estimators.fuzzy",
    "ImageSegments": "shoal.workflows.pictures.result",
    "InductiveClusterer": "shoal.estimators.inductive",
    "InputError": "shoal.errors",
    "Itemsets": "shoal.association.results",
    "KChoice": "shoal.cluster.choosing.result",
    "KMeans": "shoal.estimators.kmeans",
    "KMedoids": "shoal.estimators.medoids",
    "Recommendations": "shoal.association.results",
    "Recommender": "shoal.association.recommending.recommender",
    "Rules": "shoal.association.results",
    "SearchFailedError": "shoal.errors",
    "SegmentModel": "shoal.workflows.segments.model",
    "Segments": "shoal.workflows.segments.result",
    "ShoalError": "shoal.errors",
    "ShoalWarning": "shoal.errors",
    "SupportTrie": "shoal.association.itemsets.trie",
    "TooLargeError": "shoal.errors",
    "agglomerative_coefficient": "shoal.cluster.hierarchy.quality",
    "association_rules": "shoal.association.rules.positive",
    "calinski_harabasz_score": "shoal.cluster.scores.compactness",
    "choose_k": "shoal.cluster.choosing.choose",
    "cophenetic_correlation": "shoal.cluster.hierarchy.quality",
    "cut": "shoal.cluster.hierarchy.cut",
    "davies_bouldin_score": "shoal.cluster.scores.compactness",
    "discover_rules": "shoal.workflows.discovery.discover",
    "divisive_coefficient": "shoal.cluster.hierarchy.quality",
    "elbow": "shoal.cluster.choosing.curves",
    "frequent_itemsets": "shoal.association.itemsets.frequent",
    "linkage": "shoal.cluster.hierarchy.linkage",
    "load": "shoal.workflows.segments.saved",
    "negative_rules": "shoal.association.rules.negative",
    "pairwise_distances": "shoal.cluster.distances",
    "progress_bar": "shoal.compute.progress",
    "read_table": "shoal.tables.read",
    "rfm": "shoal.workflows.rfm",
    "segment": "shoal.workflows.segments.segment",
    "segment_image": "shoal.workflows.pictures.image",
    "silhouette_samples": "shoal.cluster.scores.silhouette",
    "silhouette_score": "shoal.cluster.scores.silhouette",
    "trace": "shoal.report.tracing.door",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shoal' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
