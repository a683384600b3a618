"""k-means on a sparse TF-IDF matrix, as scikit-learn's vectoriser returns it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import sklearn.cluster
from sklearn.feature_extraction.text import TfidfVectorizer

import shoal
from benchmarks.harness import Case, WrongAnswerError


def _check(losses: dict[str, list[float]]) -> str:
    excess = np.median(losses["shoal"]) / np.median(losses["sklearn"]) - 1
    if excess > 0.001:
        raise WrongAnswerError(f"SSE is {excess:+.2%}")
    return f"SSE {excess:+.2%}"


def _case(name: str, matrix: Any, k: int, ours: dict[str, Any], theirs: dict[str, Any]) -> Case:
    return Case(
        f"bbc_news, k={k}, {name}",
        lambda seed: shoal.KMeans(k, random_state=seed, **ours).fit(matrix).inertia_,
        {
            "sklearn": lambda seed: (
                sklearn.cluster.KMeans(k, random_state=seed, **theirs).fit(matrix).inertia_
            )
        },
        _check,
    )


def cases(data: Path) -> Iterator[Case]:
    texts = pl.read_csv(data / "tables" / "bbc_news.csv.gz")["text"]
    matrix = TfidfVectorizer(sublinear_tf=True, max_df=0.5).fit_transform(texts)
    for k in 5, 20, 100:
        start = matrix[np.random.default_rng(0).choice(len(texts), k, replace=False)].toarray()
        lloyd = {"init": start, "n_init": 1, "max_iter": 30, "tol": 0}
        yield _case("same start", matrix, k, lloyd, lloyd)
        yield _case("default against ten starts", matrix, k, {}, {"n_init": 10})
