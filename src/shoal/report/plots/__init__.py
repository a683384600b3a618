"""Figures of clusters and rules.

Each function draws on the Matplotlib axes `ax`, or on a new figure, and returns the axes. A cluster
has the same colour in all of them. Large inputs are sampled or summed, so none takes long.
"""

from shoal.report.plots.choice import elbow, silhouette_by_k
from shoal.report.plots.heat import profiles
from shoal.report.plots.network import rule_network
from shoal.report.plots.projection import clusters
from shoal.report.plots.rows import memberships, silhouettes
from shoal.report.plots.rules import itemset_bars, rule_scatter
from shoal.report.plots.style import color
from shoal.report.plots.tree import dendrogram

__all__ = [
    "clusters",
    "color",
    "dendrogram",
    "elbow",
    "itemset_bars",
    "memberships",
    "profiles",
    "rule_network",
    "rule_scatter",
    "silhouette_by_k",
    "silhouettes",
]
