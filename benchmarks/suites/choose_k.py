"""k from 2 to 10: k-means and three scores for each, against the usual scikit-learn loop."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import sklearn.cluster
from sklearn import metrics

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError
from shoal.compute.arrays import Array

KS = range(2, 11)
SCORES = metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score


def _loop(rows: Array, seed: int) -> Array:
    models = (sklearn.cluster.KMeans(k, random_state=seed).fit(rows) for k in KS)
    return np.array([[m.inertia_, *(score(rows, m.labels_) for score in SCORES)] for m in models])


def _check(tables: dict[str, list[Array]]) -> str:
    ours, theirs = (np.median(tables[name], axis=0) for name in ("shoal", "sklearn"))
    excess = ours[:, 0] / theirs[:, 0] - 1
    if excess.max() > 0.005:
        raise WrongAnswerError(f"an SSE is {excess.max():+.2%} from scikit-learn's")
    # At k=2 both find the same clustering, so the scores can be compared.
    if abs(excess[0]) < 1e-4 and not np.allclose(ours[0], theirs[0], rtol=0.05):
        raise WrongAnswerError(f"the scores at k=2 are {ours[0]}, not {theirs[0]}")
    return f"SSE {excess.min():+.2%} to {excess.max():+.2%}"


def _case(name: str, rows: Array, sample_size: str | None) -> Case:
    def ours(seed: int) -> Array:
        scores = shoal.choose_k(rows, KS, sample_size=sample_size, random_state=seed).scores
        return scores.select("sse", "silhouette", "calinski_harabasz", "davies_bouldin").to_numpy()

    return Case(name, ours, {"sklearn": lambda seed: _loop(rows, seed)}, _check)


def cases(data: Path) -> Iterator[Case]:
    for name in "letter", "mnist_10k", "s3":
        yield _case(f"{name}, defaults", points.load(data, name), "auto")
    yield _case("letter, no sample", points.load(data, "letter"), None)
