"""Hierarchies, medoids and tables of distances.

Most of this work is quadratic, so the usual size is 1,000 rows.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Case
from benchmarks.sweep.hierarchies import distances, medoids, trees


def cases(data: Path) -> Iterator[Case]:
    for part in trees, medoids, distances:
        yield from part.cases()
