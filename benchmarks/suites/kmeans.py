"""The default fit against the best of ten scikit-learn starts. Each turn has its own seed."""

from collections.abc import Iterator
from pathlib import Path

import sklearn.cluster

from benchmarks import points
from benchmarks.harness import Case


def cases(data: Path) -> Iterator[Case]:
    for name, rows, k in points.tables(data, points.LARGE_K + points.OTHERS):
        yield points.default_fit_case(
            name,
            rows,
            k,
            "sklearn",
            lambda k, seed: sklearn.cluster.KMeans(k, n_init=10, random_state=seed),
        )
