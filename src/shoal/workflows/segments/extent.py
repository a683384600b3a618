"""Where the numbers of some columns lie, in a form that adds up over the parts of a table."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shoal.compute.arrays import Array


@dataclass(frozen=True)
class Extent:
    """The count, mean, variance and ends of one column, or arrays of those. By default, of none."""

    count: Any = 0
    mean: Any = 0.0
    variance: Any = 0.0
    least: Any = math.inf
    greatest: Any = -math.inf

    @classmethod
    def of(cls, numbers: Array) -> Self:
        """Measure `numbers` along their last axis."""
        if not (count := numbers.shape[-1]):
            return cls()
        mean = numbers.sum(axis=-1) / count
        gaps = numbers - mean[..., None]
        variance = np.einsum("...i,...i", gaps, gaps) / count
        return cls(count, mean, variance, numbers.min(axis=-1), numbers.max(axis=-1))

    @property
    def deviation(self) -> Any:
        """The standard deviation."""
        return np.sqrt(self.variance)

    def __add__(self, other: Self) -> Self:
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / np.maximum(count, 1)
        within = (1 - share) * self.variance + share * other.variance
        return type(self)(
            count,
            self.mean + share * gap,
            within + share * (1 - share) * gap * gap,
            np.minimum(self.least, other.least),
            np.maximum(self.greatest, other.greatest),
        )
