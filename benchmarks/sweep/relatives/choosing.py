"""`choose_k` against the usual scikit-learn loop, and the calls that have no peer."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import sklearn.cluster
import sklearnex.cluster
from matplotlib.figure import Figure
from sklearn import metrics

import shoal
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.suites.choose_k import KS
from benchmarks.sweep.relatives.tables import Table, dense, every_kind, no_greater, plain

USUAL = 1000


def _raced(table: Table) -> Case:
    def loop(estimator: Any, seed: int) -> float:
        rows, total = table.rows(), 0.0
        for k in KS:
            model = estimator(k, random_state=seed).fit(rows)
            metrics.silhouette_score(rows, model.labels_)
            metrics.calinski_harabasz_score(dense(rows), model.labels_)
            metrics.davies_bouldin_score(dense(rows), model.labels_)
            total += model.inertia_
        return total

    def ours(seed: int) -> float:
        return shoal.choose_k(table.rows(), KS, random_state=seed).scores["sse"].sum()

    # With more rows, nearly all of a loop's time is in silhouettes, which the two share.
    peers = {"sklearn": sklearn.cluster.KMeans}
    peers |= {"sklearnex": sklearnex.cluster.KMeans} if table.n_rows <= USUAL else {}
    return Case(
        f"choose_k, {table.name.rpartition(',')[0]}, k from 2 to 10",
        ours,
        {name: lambda seed, it=it: loop(it, seed) for name, it in peers.items()},
        no_greater("SSE", 0.005),
    )


def _alone(name: str, call: Callable[[], Any], is_right: Callable[[Any], bool]) -> Case:
    def check(results: dict[str, list[Any]]) -> str:
        if not is_right(results["shoal"][0]):
            raise WrongAnswerError(f"it gave {results['shoal'][0]!r:.60}")
        return "as expected"

    return Case(name, lambda _: call(), {}, check)


def _four_groups(n_rows: int) -> Any:
    return np.random.default_rng(0).normal(size=(n_rows, 4)) + 12 * np.eye(4)[np.arange(n_rows) % 4]


def _counted(n_rows: int, **options: Any) -> Case:
    rows = cache(lambda: _four_groups(n_rows))
    settings = ", ".join(f"{name}={value}" for name, value in options.items()) or "defaults"
    name = f"choose_k, float64, {n_rows:,} x 4, {settings}"
    return _alone(name, lambda: shoal.choose_k(rows(), **options).k, lambda k: k == 4)


def cases() -> Iterator[Case]:
    for table in every_kind(USUAL):
        yield _raced(table if table.n_rows <= USUAL else plain(5 * USUAL))
    yield from (_counted(n_rows) for n_rows in (150, 5000, 50_000))
    yield from (_counted(USUAL, metric=it) for it in ("manhattan", "cosine", "correlation"))
    yield _counted(USUAL, gap=True)
    choice = cache(lambda: shoal.choose_k(_four_groups(150)))
    yield _alone("KChoice.__repr__", lambda: repr(choice()), lambda text: "k = 4" in text)
    yield _alone(
        "KChoice.plot", lambda: choice().plot(ax=Figure().subplots()), lambda ax: ax.has_data()
    )
    for count in 10, 5000:
        curve = range(1, count + 1), [max(100 - 20 * k, 20 - k / count) for k in range(count)]
        yield _alone(
            f"elbow, {count:,} points", lambda it=curve: shoal.elbow(*it), lambda k: k == 5
        )
