"""`FuzzyCMeans` against scikit-fuzzy, with the stopping error that its tutorial uses."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any

import skfuzzy
from sklearn.metrics import euclidean_distances

import shoal
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.sweep.relatives.tables import Table, agree, dense, every_kind, no_greater, plain
from shoal.compute.arrays import Array

USUAL = 2000


def _fuzziness(table: Table) -> float:
    """Return an m at which the centres stay apart, so that the answer means something."""
    return 1.02 if table.is_sparse or "10,000," in table.name else 1.5


def _model(table: Table, rounds: int, seed: int) -> Any:
    with warnings.catch_warnings(action="ignore", category=shoal.ShoalWarning):
        model = shoal.FuzzyCMeans(table.k, m=_fuzziness(table), max_iter=rounds, random_state=seed)
        return model.fit(table.rows())


def _fit(table: Table, rounds: int = 300) -> Case:
    m = _fuzziness(table)

    def theirs(seed: int) -> Array:
        return skfuzzy.cmeans(dense(table.rows()).T, table.k, m, 0.005, rounds, seed=seed)[0]

    def objective(centres: Array) -> float:
        costs = (
            euclidean_distances(dense(table.rows()).astype(float), centres, squared=True) + 1e-30
        )
        least = costs.min(axis=1)
        return least @ ((least[:, None] / costs) ** (1 / (m - 1))).sum(axis=1) ** (1 - m)

    return Case(
        f"FuzzyCMeans.fit, {table.name}" + ("" if rounds == 300 else f", {rounds} rounds"),
        lambda seed: _model(table, rounds, seed).cluster_centers_,
        {"skfuzzy": theirs},
        no_greater("objective", 0.01),
        objective,
    )


def _one_round_among_many() -> Case:
    """scikit-fuzzy would hold several tables of 30 million memberships, so it is not raced."""
    table = plain(6000, k=5000, holder="float32")

    def check(results: dict[str, list[Any]]) -> str:
        if not results["shoal"][0] < 1e-4:
            raise WrongAnswerError("a row's memberships do not add up to 1")
        return "memberships add up to 1"

    return Case(
        f"FuzzyCMeans.fit, {table.name}, 1 round",
        lambda seed: _model(table, 1, seed).membership_,
        {},
        check,
        lambda shares: abs(shares.sum(axis=1) - 1).max(),
    )


def _applied(method: str, fitted: Table, table: Table) -> Case:
    model, m = cache(lambda: _model(fitted, 20, 0)), _fuzziness(fitted)

    def theirs(_: int) -> Any:
        rows, centres = dense(table.rows()), model().cluster_centers_
        shares, _, gaps, *_ = skfuzzy.cmeans_predict(rows.T, centres, m, 0, 1)
        if method == "score":
            return -(shares**m * gaps**2).sum()
        return shares.argmax(axis=0) if method == "predict" else shares.T

    return Case(
        f"FuzzyCMeans.{method}, {table.name}",
        lambda _: getattr(model(), method)(table.rows()),
        {"skfuzzy": theirs},
        agree(1e-4),
    )


def cases() -> Iterator[Case]:
    for table in every_kind(USUAL):
        yield _fit(table, 10 if table.is_sparse else 300)
        yield _applied("predict_membership", table, table)
    yield _fit(plain(5 * USUAL, k=200), 3)
    yield _one_round_among_many()
    for method in "predict", "score":
        yield from (_applied(method, plain(USUAL), plain(n)) for n in (1, USUAL, 10 * USUAL))
    yield _applied("predict_membership", plain(USUAL), plain(1))
