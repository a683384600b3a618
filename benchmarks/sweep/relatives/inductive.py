"""`InductiveClusterer` against the same steps by hand, with the same clusterer on both sides."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import sklearnex.ensemble
import sklearnex.neighbors
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import shoal
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.sweep.relatives.tables import Table, every_kind, plain

USUAL = 5000
PEERS = {
    "knn": {
        "sklearn": lambda: KNeighborsClassifier(weights="distance"),
        "sklearnex": lambda: sklearnex.neighbors.KNeighborsClassifier(weights="distance"),
    },
    "forest": {
        "sklearn": lambda: RandomForestClassifier(n_jobs=-1, random_state=0),
        "sklearnex": lambda: sklearnex.ensemble.RandomForestClassifier(n_jobs=-1, random_state=0),
    },
    "bayes": {"sklearn": GaussianNB},
}


def _clusterer(table: Table) -> Any:
    return shoal.KMeans(table.k, refine=False)


def _ours(table: Table, name: str) -> Any:
    return shoal.InductiveClusterer(_clusterer(table), name).fit(table.rows())


def _by_hand(table: Table, make: Any) -> tuple[Any, float]:
    labels = _clusterer(table).fit_predict(table.rows())
    known, new, taught, truth = train_test_split(
        table.rows(), labels, test_size=0.2, random_state=0
    )
    return make().fit(table.rows(), labels), make().fit(known, taught).score(new, truth)


def _fit(table: Table, name: str) -> Case:
    def check(results: dict[str, list[float]]) -> str:
        ours, theirs = results["shoal"][0], results["sklearn"][0]
        # The two hold out different rows.
        if abs(ours - theirs) > 0.02 + 2 / np.sqrt(table.n_rows):
            raise WrongAnswerError(f"accuracy {ours:.3f}, not {theirs:.3f}")
        return f"accuracy {ours:.3f} and {theirs:.3f}"

    return Case(
        f"InductiveClusterer.fit, {name}, {table.name}",
        lambda _: _ours(table, name).holdout_accuracy_,
        {peer: lambda _, make=make: _by_hand(table, make)[1] for peer, make in PEERS[name].items()},
        check,
    )


def _predict(table: Table, name: str, count: int) -> Case:
    ours, theirs = cache(lambda: _ours(table, name)), cache(lambda it: _by_hand(table, it)[0])
    rows = cache(lambda: table.rows()[:count] * 1.02)

    def check(results: dict[str, list[Any]]) -> str:
        share = np.mean(results["shoal"][0] == results["sklearn"][0])
        if share < (0.95 if name == "forest" else 0.999):
            raise WrongAnswerError(f"only {share:.1%} of the labels agree")
        return f"{share:.1%} agree"

    def our_labels(_: int) -> Any:
        # The first call is not timed, so the peers are trained then too.
        return [ours(), *map(theirs, PEERS[name].values())][0].predict(rows())

    return Case(
        f"InductiveClusterer.predict, {name}, up to {count:,} new, {table.name}",
        our_labels,
        {peer: lambda _, it=it: theirs(it).predict(rows()) for peer, it in PEERS[name].items()},
        check,
    )


def cases() -> Iterator[Case]:
    for table in every_kind(USUAL):
        yield _fit(table, "knn")
        if table.name.startswith(("float64,", "float32,", "pandas", "sparse")):
            yield _predict(table, "knn", USUAL)
    for name in "forest", "bayes":
        yield _fit(plain(1000), name)
        yield _predict(plain(1000), name, 1000)
    yield from (_predict(plain(1000 if name == "forest" else USUAL), name, 1) for name in PEERS)
