"""The default k-medoids fit against the proven optima of Beasley's p-median problems.

Run it as python -m benchmarks.pmed FOLDER, where the folder holds pmed/.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import shortest_path

import shoal
from shoal.compute.arrays import Array

SEEDS = range(10)


def problems(data: Path) -> Iterator[tuple[str, Array, int, int]]:
    """Yield each problem's name, its matrix of distances, k, and the least possible loss."""
    for line in (data / "pmed" / "optima.txt").read_text().splitlines()[1:]:
        name, optimum = line.split()
        (n_nodes, _, k), *edges = np.loadtxt(data / "pmed" / f"{name}.txt", int)
        costs = np.zeros((n_nodes, n_nodes))
        for one, other, cost in edges:
            costs[one - 1, other - 1] = costs[other - 1, one - 1] = cost
        yield name, shortest_path(costs), int(k), int(optimum)


if __name__ == "__main__":
    print("| Problem | Nodes | k | Mean gap | Worst gap |\n|---|---|---|---|---|")
    means = []
    for name, matrix, k, optimum in problems(Path(sys.argv[1])):
        models = [shoal.KMedoids(k, metric="precomputed", random_state=seed) for seed in SEEDS]
        gaps = np.array([model.fit(matrix).inertia_ for model in models]) / optimum - 1
        means.append(gaps.mean())
        print(f"| {name} | {len(matrix)} | {k} | {gaps.mean():.3%} | {gaps.max():.3%} |")
    print(f"\nMean gap: {np.mean(means):.3%}")
