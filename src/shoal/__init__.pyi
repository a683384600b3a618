# The public names. `lazy_loader` reads this file, and takes only relative imports.
# ruff: noqa: TID252

from .association.baskets import Baskets as Baskets
from .association.itemsets.frequent import frequent_itemsets as frequent_itemsets
from .association.itemsets.trie import SupportTrie as SupportTrie
from .association.recommending.recommender import Recommender as Recommender
from .association.results import Itemsets as Itemsets
from .association.results import Recommendations as Recommendations
from .association.results import Rules as Rules
from .association.rules.negative import negative_rules as negative_rules
from .association.rules.positive import association_rules as association_rules
from .cluster.choosing.choose import choose_k as choose_k
from .cluster.choosing.curves import elbow as elbow
from .cluster.choosing.result import KChoice as KChoice
from .cluster.distances import pairwise_distances as pairwise_distances
from .cluster.hierarchy.cut import cut as cut
from .cluster.hierarchy.linkage import linkage as linkage
from .cluster.hierarchy.quality import agglomerative_coefficient as agglomerative_coefficient
from .cluster.hierarchy.quality import cophenetic_correlation as cophenetic_correlation
from .cluster.hierarchy.quality import divisive_coefficient as divisive_coefficient
from .cluster.scores.compactness import calinski_harabasz_score as calinski_harabasz_score
from .cluster.scores.compactness import davies_bouldin_score as davies_bouldin_score
from .cluster.scores.silhouette import silhouette_samples as silhouette_samples
from .cluster.scores.silhouette import silhouette_score as silhouette_score
from .compute.progress import progress_bar as progress_bar
from .errors import ContradictionError as ContradictionError
from .errors import InputError as InputError
from .errors import SearchFailedError as SearchFailedError
from .errors import ShoalError as ShoalError
from .errors import ShoalWarning as ShoalWarning
from .errors import TooLargeError as TooLargeError
from .estimators.constrained import ConstrainedKMeans as ConstrainedKMeans
from .estimators.fuzzy import FuzzyCMeans as FuzzyCMeans
from .estimators.hierarchy import AgglomerativeClustering as AgglomerativeClustering
from .estimators.hierarchy import DivisiveClustering as DivisiveClustering
from .estimators.inductive import InductiveClusterer as InductiveClusterer
from .estimators.kmeans import KMeans as KMeans
from .estimators.medoids import KMedoids as KMedoids
from .report.tracing.door import trace as trace
from .tables.read import read_table as read_table
from .workflows.discovery.discover import discover_rules as discover_rules
from .workflows.discovery.result import Discovery as Discovery
from .workflows.pictures.image import segment_image as segment_image
from .workflows.pictures.result import ImageSegments as ImageSegments
from .workflows.rfm import rfm as rfm
from .workflows.segments.model import SegmentModel as SegmentModel
from .workflows.segments.result import Segments as Segments
from .workflows.segments.saved import load as load
from .workflows.segments.segment import segment as segment

__version__: str
