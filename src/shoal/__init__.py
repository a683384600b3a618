"""Shoal finds what goes together in unlabelled data: clusters and association rules.

`segment` describes the groups in a table, and `discover_rules` the rules in some `Baskets`. Neither
needs a setting. `KMeans` and the other estimators follow scikit-learn, and `association_rules` and
`frequent_itemsets` list everything above your own thresholds.
"""

import lazy_loader

from shoal.compute import forks  # noqa: F401 (it must hear of every fork)

__version__ = "0.1.0.dev0"

# Each name in __init__.pyi is imported on first use: Numba, Polars and scikit-learn take seconds.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
