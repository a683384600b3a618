"""`ConstrainedKMeans` against a single start of k-means-constrained, which has no links."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import sklearn.cluster
from k_means_constrained import KMeansConstrained

import shoal
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.sweep.relatives.tables import Table, agree, dense, every_kind, no_greater, plain
from shoal.compute.arrays import Array

USUAL = 1000


def _limits(table: Table) -> tuple[int, int]:
    even = table.n_rows / table.k
    return max(int(0.9 * even), 1), int(np.ceil(1.1 * even))


def _model(table: Table, seed: int) -> Any:
    least, most = _limits(table)
    model = shoal.ConstrainedKMeans(table.k, min_size=least, max_size=most, random_state=seed)
    return model.fit(table.rows())


def _fit(table: Table, *, raced: bool = True) -> Case:
    def theirs(seed: int) -> Array:
        model = KMeansConstrained(table.k, *_limits(table), n_init=1, random_state=seed)
        return model.fit_predict(dense(table.rows()))

    def sse(labels: Array) -> float:
        rows = dense(table.rows()).astype(float)
        counts, sums = np.bincount(labels, minlength=table.k), np.zeros((table.k, rows.shape[1]))
        np.add.at(sums, labels, rows)
        least, most = _limits(table)
        allowed = least <= counts.min() and counts.max() <= most
        return ((rows - (sums / counts[:, None])[labels]) ** 2).sum() if allowed else np.inf

    def within_limits(results: dict[str, list[float]]) -> str:
        if np.isinf(results["shoal"]).any():
            raise WrongAnswerError("a size is outside the limits")
        return no_greater("SSE", 0.002)(results) if raced else f"SSE {results['shoal'][0]:.5g}"

    return Case(
        f"ConstrainedKMeans.fit, {table.name}",
        lambda seed: _model(table, seed).labels_,
        {"k-means-constrained": theirs} if raced else {},
        within_limits,
        sse,
    )


def _linked(n_rows: int, holder: str) -> Case:
    """Link a tenth as many pairs as rows, at random, as some hidden labels have them."""
    table, rng = plain(n_rows), np.random.default_rng(0)
    hidden, pairs = rng.integers(table.k, size=n_rows), rng.integers(n_rows, size=(2, n_rows // 10))
    together = np.equal(*hidden[pairs])
    hold = {"arrays": np.asarray, "lists": np.ndarray.tolist, "Polars": pl.DataFrame}[holder]
    links = {"must_link": hold(pairs.T[together]), "cannot_link": hold(pairs.T[~together])}

    def check(results: dict[str, list[Array]]) -> str:
        if (np.equal(*results["shoal"][0][pairs]) != together).any():
            raise WrongAnswerError("a link is broken")
        return "every link holds"

    return Case(
        f"ConstrainedKMeans.fit_predict, links as {holder}, {table.name}",
        lambda _: shoal.ConstrainedKMeans(table.k).fit_predict(table.rows(), **links),
        {},
        check,
    )


def _applied(method: str, table: Table) -> Case:
    ours = cache(lambda: _model(plain(USUAL), 0))

    @cache
    def theirs() -> Any:
        """These methods know no constraints, so plain k-means with the same centres does them."""
        centres = ours().cluster_centers_
        return sklearn.cluster.KMeans(len(centres), init=centres).fit(centres)

    return Case(
        f"ConstrainedKMeans.{method}, {table.name}",
        lambda _: getattr(ours(), method)(table.rows()),
        {"sklearn": lambda _: getattr(theirs(), method)(table.rows())},
        agree(1e-6),
    )


def cases() -> Iterator[Case]:
    yield from map(_fit, every_kind(USUAL))
    yield _fit(plain(USUAL, k=100))
    # The peer would need an arc for each of 30 million pairs.
    yield _fit(plain(6000, k=5000), raced=False)
    yield from (_linked(n_rows, "arrays") for n_rows in (150, USUAL, 10 * USUAL))
    yield from (_linked(USUAL, holder) for holder in ("lists", "Polars"))
    for method in "predict", "transform", "score":
        yield from (_applied(method, plain(n_rows)) for n_rows in (1, USUAL, 10 * USUAL))
