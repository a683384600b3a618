"""Shoal finds what goes together in unlabelled data: clusters and association rules."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0.dev0"

if TYPE_CHECKING:
    from shoal.errors import InputError as InputError
    from shoal.errors import ShoalError as ShoalError
    from shoal.errors import ShoalWarning as ShoalWarning
    from shoal.errors import TooLargeError as TooLargeError
    from shoal.estimators.kmeans import KMeans as KMeans

# Each name is imported on first use, because Numba, Polars and scikit-learn take seconds to load.
_HOMES = {
    "InputError": "shoal.errors",
    "KMeans": "shoal.estimators.kmeans",
    "ShoalError": "shoal.errors",
    "ShoalWarning": "shoal.errors",
    "TooLargeError": "shoal.errors",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shoal' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
