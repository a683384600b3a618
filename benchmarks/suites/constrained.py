"""k-means with size limits, against k-means-constrained with its ten starts and with one.

The peer solves a flow problem with an arc for every row and cluster in each round, so the sets are
cut down to a random part on which its default fit takes under a minute.
"""

import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from k_means_constrained import KMeansConstrained

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from shoal.compute.arrays import Array

# The set, how many of its rows, k, and how far sizes may be from equal.
SETS = [
    ("s1", 5000, 15, 0.0),
    ("a3", 3000, 50, 0.0),
    ("unbalance", 6500, 8, 0.5),
    ("letter", 2000, 26, 0.0),
    ("shuttle", 5000, 7, 0.2),
    ("birch1", 2000, 100, 0.0),
    ("mnist_10k", 2000, 10, 0.0),
    ("blobs", 5000, 12, 0.1),
]
LARGER_SETS = [("a3", 7500, 50, 0.0), ("mnist_10k", 10_000, 10, 0.0), ("letter", 10_000, 26, 0.0)]


def _case(data: Path, name: str, n_rows: int, k: int, slack: float, n_init: int) -> Case:
    rows = points.blobs(n_rows, 16, 8) if name == "blobs" else points.load(data, name)
    rows = rows[np.random.default_rng(0).permutation(len(rows))[:n_rows]].astype(np.float64)
    least, most = int((1 - slack) * n_rows / k), int(np.ceil((1 + slack) * n_rows / k))

    def ours(seed: int) -> Array:
        model = shoal.ConstrainedKMeans(k, min_size=least, max_size=most, random_state=seed)
        return model.fit_predict(rows)

    def peer(seed: int) -> Array:
        model = KMeansConstrained(k, least, most, n_init=n_init, random_state=seed)
        return model.fit_predict(rows)

    def sse(labels: Array) -> float:
        counts = np.bincount(labels, minlength=k)
        if counts.min() < least or counts.max() > most:
            raise WrongAnswerError(f"sizes run from {counts.min()} to {counts.max()}")
        return sum(rows[labels == label].var(axis=0).sum() * counts[label] for label in range(k))

    def check(results: dict[str, list[Array]]) -> str:
        shoals, peers = (statistics.median(map(sse, turns)) for turns in results.values())
        excess = shoals / peers - 1
        # Shoal's default `tol` leaves about this much on the table.
        if excess > 2e-4:
            raise WrongAnswerError(f"SSE is {excess:+.3%} from the peer's")
        return f"SSE {excess:+.3%}"

    title = f"{name} {n_rows:,}, k={k}, sizes {least}-{most}, peer's starts: {n_init:02}"
    return Case(title, ours, {"k-means-constrained": peer}, check)


def cases(data: Path) -> Iterator[Case]:
    for n_init, sets in (10, SETS), (1, SETS + LARGER_SETS):
        for each in sets:
            yield _case(data, *each, n_init)
