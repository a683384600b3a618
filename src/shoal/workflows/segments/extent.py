"""Where some numbers lie, in a form that adds up over the parts of a column."""

import math
from dataclasses import dataclass
from typing import Self

from shoal.compute.arrays import Array


@dataclass(frozen=True)
class Extent:
    """The count, mean, variance and ends of some numbers. By default, of none."""

    count: int = 0
    mean: float = 0.0
    variance: float = 0.0
    least: float = math.inf
    greatest: float = -math.inf

    @classmethod
    def of(cls, numbers: Array) -> Self:
        """Measure `numbers`."""
        if not numbers.size:
            return cls()
        figures = numbers.mean(), numbers.var(), numbers.min(), numbers.max()
        return cls(numbers.size, *map(float, figures))

    @property
    def deviation(self) -> float:
        """The standard deviation."""
        return math.sqrt(self.variance)

    def __add__(self, other: Self) -> Self:
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / max(count, 1)
        within = (1 - share) * self.variance + share * other.variance
        return type(self)(
            count,
            self.mean + share * gap,
            within + share * (1 - share) * gap * gap,
            min(self.least, other.least),
            max(self.greatest, other.greatest),
        )
