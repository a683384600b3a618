"""The default fit against breathing k-means. Each turn has its own seed."""

from collections.abc import Iterator
from pathlib import Path

from bkmeans import BKMeans

from benchmarks import points
from benchmarks.harness import Case


def cases(data: Path) -> Iterator[Case]:
    for name, rows, k in points.tables(data, points.LARGE_K + points.OTHERS):
        yield points.default_fit_case(
            name,
            rows,
            k,
            "bkmeans",
            lambda k, seed: BKMeans(n_clusters=k, random_state=seed),
            most_excess=None,
        )
