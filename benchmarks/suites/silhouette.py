"""The exact mean silhouette of a k-means clustering."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import sklearn.metrics
from sklearn.feature_extraction.text import TfidfVectorizer

import shoal
from benchmarks import points
from benchmarks.harness import Case, WrongAnswerError

DENSE = [("letter", 26), ("mnist_10k", 10), ("a3", 50)]


def _check(scores: dict[str, list[float]]) -> str:
    gap = abs(scores["shoal"][0] - scores["sklearn"][0])
    if gap > 1e-5:
        raise WrongAnswerError(f"the score is {gap:.1e} from scikit-learn's")
    return f"within {gap:.0e}"


def _case(name: str, rows: Any, k: int, metric: str = "euclidean") -> Case:
    labels = shoal.KMeans(k, refine=False).fit(rows).labels_
    return Case(
        f"{name}, k={k}, {metric}, {rows.dtype}",
        lambda _: shoal.silhouette_score(rows, labels, metric=metric),
        {"sklearn": lambda _: sklearn.metrics.silhouette_score(rows, labels, metric=metric)},
        _check,
    )


def cases(data: Path) -> Iterator[Case]:
    for name, k in DENSE:
        for dtype in np.float32, np.float64:
            yield _case(name, points.load(data, name).astype(dtype), k)
    for metric in "manhattan", "cosine":
        yield _case("letter", points.load(data, "letter"), 26, metric)
    yield _case("mnist_10k", points.load(data, "mnist_10k"), 10, "cosine")
    texts = pl.read_csv(data / "tables" / "bbc_news.csv.gz")["text"]
    yield _case("bbc_news, sparse", TfidfVectorizer().fit_transform(texts), 5, "cosine")
