"""Every method of `KMeans`, on each kind and shape of input."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import sklearn.cluster
import sklearnex.cluster
from scipy import sparse
from scipy.cluster import vq
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances, pairwise_distances_argmin_min
from sklearn.preprocessing import normalize

import shoal
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.suites import batches, lloyd
from benchmarks.sweep.inputs import HOLDERS, documents, groups, in_order, repeated

Maker = Callable[[], Any]

USUAL, K = (20_000, 16), 12
# Single starts end in different optima, whose losses are up to about this share apart.
_LUCK_OF_ONE_START = 0.15
KINDS = {"sklearn": sklearn.cluster.KMeans, "sklearnex": sklearnex.cluster.KMeans}

SHAPES: dict[str, tuple[Maker, int]] = {
    "150 x 4": (partial(groups, 150, 4, 3), 3),
    "2,000 x 8": (partial(groups, 2000, 8), 8),
    "200,000 x 16": (partial(groups, 200_000, 16), K),
    "20,000 x 16": (partial(groups, *USUAL), 2),
    "30,000 x 8": (partial(groups, 30_000, 8), 1000),
    "12,000 x 8": (partial(groups, 12_000, 8), 5000),
    "100,000 x 1": (partial(groups, 100_000, 1), 8),
    "500 x 10,000": (partial(groups, 500, 10_000), K),
    "20,000 x 16 sorted": (lambda: in_order(groups(*USUAL)), K),
    "20,000 x 16 duplicates": (lambda: repeated(groups(*USUAL)), K),
    "sparse 500 x 20,000": (partial(documents, 500), 5),
    "sparse 10,000 x 20,000": (partial(documents, 10_000), K),
}


def _held(holder: str, n_rows: int = USUAL[0]) -> Maker:
    return lambda: HOLDERS[holder](groups(*USUAL)[:n_rows])


def _loss(data: Any, centres: Any, metric: str = "euclidean", weights: Any = None) -> float:
    rows = data if sparse.issparse(data) else np.asarray(data, np.float64)
    nearest = pairwise_distances_argmin_min(rows, np.float64(centres), metric=metric)[1]
    return float(np.average(nearest**2 if metric == "euclidean" else nearest, weights=weights))


def _no_worse(losses: dict[str, list[float]], slack: float = 0.001) -> str:
    medians = {name: np.median(each) for name, each in losses.items()}
    excess = medians.pop("shoal") / min(medians.values()) - 1
    if excess > slack:
        raise WrongAnswerError(f"the loss is {excess:+.2%}")
    return f"loss {excess:+.2%}"


def _same(results: dict[str, list[Any]]) -> str:
    """Peers work in the rows' own precision, so a near tie may go the other way."""
    ours = results.pop("shoal")[0]
    for name, (theirs, *_) in results.items():
        if np.isclose(ours, theirs, rtol=1e-3, atol=1e-3).mean() < 0.999:
            raise WrongAnswerError(f"differs from {name}")
    return "same"


def _fit(
    name: str,
    make: Maker,
    k: int,
    method: str = "fit",
    n_init: int = 1,
    weights: Any = None,
    refine: bool = True,
) -> Case:
    """Race the default fit, or one plain start, against each peer's with `n_init` starts."""
    data = cache(make)

    def fitted(kind: Any, seed: int, **options: Any) -> Any:
        model = kind(k, random_state=seed, **options)
        getattr(model, method)(data(), sample_weight=weights)
        return model.cluster_centers_

    name = name if refine else f"refine=False, {name}"
    return Case(
        f"KMeans.{method}, {name}, k={k:,}, against {n_init} start{'s' * (n_init > 1)}",
        partial(fitted, shoal.KMeans, refine=refine),
        {peer: partial(fitted, kind, n_init=n_init) for peer, kind in KINDS.items()},
        _no_worse if refine else partial(_no_worse, slack=_LUCK_OF_ONE_START),
        lambda centres: _loss(data(), centres, weights=weights),
    )


def _metric_fit(metric: str, name: str, make: Maker, k: int) -> Case:
    """On the sphere, a user would scale the rows and take k-means. Medians have no quick peer."""
    data = cache(make)

    def scaled(seed: int) -> Any:
        rows = data() - data().mean(axis=1, keepdims=True) if metric == "correlation" else data()
        return sklearn.cluster.KMeans(k, random_state=seed).fit(normalize(rows))

    def check(losses: dict[str, list[float]]) -> str:
        means = [_loss(data(), _model(data(), k).cluster_centers_, metric)]
        return _no_worse(losses if len(losses) > 1 else losses | {"means": means})

    return Case(
        f"KMeans.fit, {metric}, {name}, k={k}",
        lambda seed: shoal.KMeans(k, metric=metric, random_state=seed).fit(data()),
        {} if metric == "manhattan" else {"sklearn": scaled},
        check,
        lambda model: _loss(data(), model.cluster_centers_, metric),
    )


def _model(data: Any, k: int, kind: Any = sklearn.cluster.KMeans, **options: Any) -> Any:
    return kind(k, random_state=0, **options).fit(data)


def _faiss_labels(rows: Any, centres: Any) -> Any:
    return faiss.knn(rows, centres, 1)[1][:, 0]


def _applied(method: str, name: str, make: Maker, k: int, make_new: Maker | None = None) -> Case:
    """Race a method of fitted models that all have the same centres."""
    new = cache(make_new or make)

    @cache
    def models() -> dict[str, Any]:
        data = make()
        fitted = {
            name: _model(data, k, kind, init="random", n_init=1, max_iter=2)
            for name, kind in KINDS.items()
        }
        ours = _model(data, k, shoal.KMeans, init="random", refine=False, max_iter=2)
        # The Intel extension keeps a copy of its centres that cannot be set.
        ours.cluster_centers_ = fitted["sklearnex"].cluster_centers_
        fitted["sklearn"].cluster_centers_ = ours.cluster_centers_
        return fitted | {"shoal": ours}

    def called(which: str, _: int) -> Any:
        return getattr(models()[which], method)(new())

    def on_centres(function: Callable[..., Any], _: int) -> Any:
        return function(new(), models()["shoal"].cluster_centers_)

    peers = {peer: partial(called, peer) for peer in KINDS}
    if method == "predict" and "sparse" not in name:
        peers["scipy"] = partial(on_centres, lambda rows, centres: vq.vq(rows, centres)[0])
    if method == "predict" and "float32" in name:
        peers["faiss"] = partial(on_centres, _faiss_labels)
    if method == "transform" and "sparse" not in name:
        peers["scipy"] = partial(on_centres, cdist)
    return Case(f"KMeans.{method}, {name}, k={k:,}", partial(called, "shoal"), peers, _same)


def _metric_applied(metric: str, method: str) -> Case:
    rows = _held("float64")
    model = cache(lambda: _model(rows(), K, shoal.KMeans, metric=metric, refine=False))
    finish = (lambda table: table.argmin(axis=1)) if method == "predict" else np.asarray

    def by(function: Callable[..., Any], name: str) -> Callable[[int], Any]:
        return lambda _: finish(function(rows(), model().cluster_centers_, metric=name))

    return Case(
        f"KMeans.{method}, {metric}, 20,000 x 16, k={K}",
        lambda _: getattr(model(), method)(rows()),
        {
            "sklearn": by(pairwise_distances, metric),
            "scipy": by(cdist, metric.replace("manhattan", "cityblock")),
        },
        _same,
    )


def _fits() -> Iterator[Case]:
    for name, (make, k) in SHAPES.items():
        yield _fit(name, make, k)
    for name in "150 x 4", "2,000 x 8", "20,000 x 16 sorted", "sparse 500 x 20,000":
        yield _fit(name, *SHAPES[name], n_init=10)
    for name, (make, k) in SHAPES.items():
        if name in ("150 x 4", "2,000 x 8", "20,000 x 16") or "sparse" in name:
            yield _fit(name, make, k, refine=False)
    yield _fit("20,000 x 16", _held("float64"), K, refine=False)
    for holder in HOLDERS:
        yield _fit(f"{holder} 20,000 x 16", _held(holder), K)
    for method in "fit_predict", "fit_transform":
        yield _fit("20,000 x 16", _held("float64"), K, method)
    weights = np.random.default_rng(0).lognormal(size=USUAL[0])
    yield _fit("weighted 20,000 x 16", _held("float64"), K, weights=weights)
    for metric in "cosine", "correlation", "manhattan":
        yield _metric_fit(metric, "150 x 4", *SHAPES["150 x 4"])
        yield _metric_fit(metric, "20,000 x 16", _held("float64"), K)
    yield _metric_fit("cosine", "sparse 10,000 x 20,000", *SHAPES["sparse 10,000 x 20,000"])


def _uses() -> Iterator[Case]:
    for holder in HOLDERS:
        yield _applied("predict", f"{holder} one row", _held(holder), K, _held(holder, 1))
        yield _applied("predict", f"{holder} 20,000 x 16", _held(holder), K)
    for method in "predict", "transform", "score":
        for name in "150 x 4", "200,000 x 16", "500 x 10,000", "sparse 10,000 x 20,000":
            yield _applied(method, name, *SHAPES[name])
    for name in "20,000 x 16", "12,000 x 8", "100,000 x 1":
        yield _applied("predict", name, *SHAPES[name])
    one_text = partial(documents, 500)
    yield _applied("predict", "sparse one row", one_text, K, lambda: one_text()[:1])
    yield _applied("transform", "30,000 x 8", *SHAPES["30,000 x 8"])
    for holder in "float32", "pandas":
        yield _applied("transform", f"{holder} 20,000 x 16", _held(holder), K)
    for metric in "cosine", "correlation", "manhattan":
        yield _metric_applied(metric, "predict")
        yield _metric_applied(metric, "transform")


def cases(data: Path) -> Iterator[Case]:
    yield from _fits()
    yield from _uses()
    for n_rows, size in (2000, 100), (200_000, 1000), (200_000, 20_000):
        rows = groups(n_rows, 16)
        yield batches.case(f"KMeans.partial_fit, {n_rows:,} x 16", rows, K, size)
    for n_rows in 2000, 20_000:
        rows = groups(n_rows, 16).astype(np.float32)
        yield lloyd.case(f"KMeans.fit, 30 rounds from a start, {n_rows:,} x 16, k=50", rows, 50)
