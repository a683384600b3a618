"""The default fit against a distance matrix and `kmedoids.fasterpam`. Each turn has its own seed.

The peer runs both on one core and on all. It gets a float32 matrix made by one matrix product, and
in Fortran order, which it reads several times faster than the usual one.
The cases marked "as usual" give it scikit-learn's matrix as that comes.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import kmedoids
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import euclidean_distances

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from shoal.compute.arrays import Array
from shoal.compute.threads import usable_cores

# The data set, how many of its rows, k, our method, and the most that its mean loss may be above.
CASES = [
    ("letter", 10_000, 26, "auto", 0.0),
    ("letter", 10_000, 200, "auto", 0.0),
    ("letter", 10_000, 3, "auto", 0.0),
    ("mnist_10k", 10_000, 10, "auto", 0.0),
    ("a3", 7500, 50, "auto", 0.0),
    ("letter", 1000, 26, "auto", 0.0),
    ("letter", 20_000, 26, "sampled", 0.02),
    ("letter", 20_000, 200, "sampled", 0.02),
    ("minilm_20k", 20_000, 20, "sampled", 0.02),
]


def float32_matrix(rows: Array) -> Array:
    """Return the distances of float32 `rows`, by one matrix product."""
    rows = rows - rows.mean(axis=0)
    squares, ones = (rows**2).sum(axis=1), np.ones(len(rows), rows.dtype)
    matrix = np.column_stack([-2 * rows, squares, ones]) @ np.column_stack([rows, ones, squares]).T
    np.fill_diagonal(matrix, 0)
    return np.sqrt(np.abs(matrix, out=matrix), out=matrix)


def no_worse(losses: dict[str, list[float]], most_excess: float) -> str:
    """Check our mean loss against the best of the peers'."""
    means = {runner: np.mean(each) for runner, each in losses.items()}
    excess = means.pop("shoal") / min(means.values()) - 1
    if excess > most_excess:
        raise WrongAnswerError(f"loss is {excess:+.3%}")
    return f"loss {excess:+.3%}"


def _case(name: str, rows: Array, k: int, method: str, most_excess: float, tuned: bool) -> Case:
    def ours(seed: int) -> Array:
        return shoal.KMedoids(k, method=method, random_state=seed).fit(rows).medoid_indices_

    def theirs(cores: int, seed: int) -> Array:
        matrix = float32_matrix(rows).T if tuned else euclidean_distances(rows)
        return kmedoids.fasterpam(matrix, k, random_state=seed, n_cpu=cores).medoids

    return Case(
        f"{name} {len(rows):,}, k={k}, {method}" + ("" if tuned else ", as usual"),
        ours,
        {f"kmedoids on {cores}": partial(theirs, cores) for cores in {1, usable_cores()}},
        partial(no_worse, most_excess=most_excess),
        summarise=lambda medoids: cdist(rows, rows[medoids]).min(axis=1).sum(),
    )


def cases(data: Path) -> Iterator[Case]:
    for name, n_rows, k, method, most_excess in CASES:
        yield _case(name, points.load(data, name)[:n_rows], k, method, most_excess, True)
    for name, n_rows, k, method, most_excess in CASES[:2]:
        yield _case(name, points.load(data, name)[:n_rows], k, method, most_excess, False)
