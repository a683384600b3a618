"""Plots, reports and traces. A plot is timed from its input to the pixels of a new figure."""

import io
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import shoal
from benchmarks import plain_plots
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.sweep.inputs import HOLDERS, documents, groups
from shoal.report import plots

_K = 6
_ROWS = (150, 20_000, 200_000)
_BASKETS = (20, 5_000, 50_000)


@cache
def _labels(n_rows: int, k: int = _K) -> Any:
    return shoal.KMeans(k, refine=False).fit_predict(groups(n_rows, 8))


@cache
def _baskets(n_baskets: int) -> shoal.Baskets:
    rng = np.random.default_rng(n_baskets)
    tastes = rng.random((12, 60)) ** 7
    held = rng.random((n_baskets, 60)) < tastes[rng.integers(12, size=n_baskets)]
    return shoal.Baskets.from_onehot(held, items=[f"item {item}" for item in range(60)])


def _itemsets(n_baskets: int) -> shoal.Itemsets:
    return shoal.frequent_itemsets(_baskets(n_baskets), min_count=min(n_baskets // 7, 200))


def _rules(n_baskets: int, **more: Any) -> shoal.Rules:
    settings = {"min_count": min(n_baskets // 7, 200), "max_consequent": 1, "max_len": 6}
    return shoal.association_rules(_baskets(n_baskets), **settings, **more)


def _drawn(draw: Callable[..., Any], given: Callable[[], tuple[Any, ...]], _: int) -> Axes:
    figure = Figure(layout="constrained")
    ax = figure.subplots()
    draw(*given(), ax=ax)
    FigureCanvasAgg(figure).draw()
    return ax


def _plot(
    name: str,
    given: Callable[[], tuple[Any, ...]],
    measure: Callable[[Axes], Any],
    tolerance: float = 0,
) -> Case:
    """Race a plot against its namesake in `plain_plots`. Both must have the same `measure`."""
    function, given = name.partition(",")[0], cache(given)

    def check(results: dict[str, list[Any]]) -> str:
        ours, theirs = results["shoal"][0], results["Matplotlib"][0]
        if not np.allclose(ours, theirs, atol=tolerance):
            raise WrongAnswerError(f"the figures show {ours} and {theirs}")
        return "the same data"

    ours, theirs = (
        partial(_drawn, getattr(module, function), given) for module in (plots, plain_plots)
    )
    return Case(f"plots.{name}", ours, {"Matplotlib": theirs}, check, measure)


def _alone(name: str, run: Callable[[int], Any], holds: Callable[[Any], Any]) -> Case:
    """Time a job that no peer does. `holds` says whether its result is right."""

    def check(results: dict[str, list[Any]]) -> str:
        if not all(results["shoal"]):
            raise WrongAnswerError("it does not show the result")
        return "shows the result"

    return Case(name, run, {}, check, holds)


def _painted(ax: Axes) -> Any:
    """Return each cluster's share of the area that is filled."""
    areas = dict.fromkeys(map(plots.color, range(_K)), 0.0)
    for shapes in ax.collections:
        for path, color in zip(shapes.get_paths(), shapes.get_facecolors(), strict=True):
            x, y = path.vertices.T
            areas[to_hex(color)] += abs(x @ np.roll(y, 1) - y @ np.roll(x, 1))
    return np.array(list(areas.values())) / sum(areas.values())


def _variance(ax: Axes) -> int:
    return int(ax.get_xlabel().partition("(")[2].partition("%")[0])


def _curves() -> Iterator[Case]:
    for function in "elbow", "silhouette_by_k":
        for most in 10, 40, 400:
            ks = np.arange(1, most + 1)
            name = f"{function}, {most} values"
            yield _plot(name, lambda ks=ks: (ks, 1 / ks), lambda ax: ax.lines[0].get_ydata())


def _rows() -> Iterator[Case]:
    def silhouettes(n_rows: int) -> tuple[Any, ...]:
        return np.random.default_rng(0).beta(4, 3, n_rows) * 1.2 - 0.2, _labels(n_rows)

    def memberships(n_rows: int) -> tuple[Any, ...]:
        return (np.random.default_rng(0).dirichlet(np.linspace(0.2, 0.7, _K), n_rows),)

    def held(holder: str, n_rows: int, n_columns: int = 8, k: int = _K) -> tuple[Any, ...]:
        return HOLDERS[holder](groups(n_rows, n_columns)), _labels(n_rows, k)

    for n in _ROWS:
        yield _plot(f"silhouettes, {n:,} rows", partial(silhouettes, n), _painted, 0.03)
        yield _plot(f"memberships, {n:,} x {_K}", partial(memberships, n), _painted, 0.03)
    shapes = [("float64", n, 8, _K) for n in _ROWS]
    shapes += [(holder, 20_000, 8, _K) for holder in ("float32 Fortran", "pandas", "Polars")]
    shapes += [("float64", 20_000, 8, 500), ("float32", 2_000, 2_000, _K)]
    for holder, n, d, k in shapes:
        name = f"clusters, {holder}, {n:,} x {d:,}, k={k}"
        yield _plot(name, partial(held, holder, n, d, k), _variance, 2)
    name = "clusters, sparse, 20,000 x 20,000"
    yield _plot(name, lambda: (documents(20_000), _labels(20_000)), _variance, 2)


def _trees() -> Iterator[Case]:
    def tree(n_rows: int) -> tuple[Any, ...]:
        return (shoal.linkage(groups(n_rows, 2)),)

    def top(ax: Axes) -> float:
        return max(line[:, 1].max() for links in ax.collections for line in links.get_segments())

    for n in 20, 2_000, 20_000, 200_000:
        yield _plot(f"dendrogram, {n:,} rows", partial(tree, n), top)


def _profiles() -> Iterator[Case]:
    def contrasts(k: int, n_columns: int) -> tuple[Any, ...]:
        return (shoal.segment(groups(1_000, n_columns), k).contrasts,)

    def strengths(ax: Axes) -> Any:
        return np.sort(ax.collections[0].get_array(), axis=None)

    for k, d in (3, 4), (6, 12), (14, 18):
        yield _plot(f"profiles, {k} segments x {d}", partial(contrasts, k, d), strengths)


def _of_baskets() -> Iterator[Case]:
    def reach(ax: Axes) -> Any:
        dots = ax.collections[0].get_offsets()
        return dots.min(axis=0), dots.max(axis=0)

    for n in _BASKETS:
        rules = cache(lambda n=n: (_rules(n).sort("lift"),))
        yield _plot(f"rule_scatter, rules of {n:,} baskets", rules, reach)
        network = partial(_drawn, plots.rule_network, rules)
        name = f"plots.rule_network, rules of {n:,} baskets"
        yield _alone(name, network, lambda ax: len(ax.patches) > len(ax.get_yticks()) > 1)
        yield _plot(
            f"itemset_bars, sets of {n:,} baskets",
            lambda n=n: (_itemsets(n).sort(),),
            lambda ax: [bar.get_width() for bar in ax.patches],
        )


def _of_results() -> Iterator[Case]:
    @cache
    def found(method: str) -> shoal.Segments:
        return shoal.segment(groups(20_000, 8), None if method == "kmeans" else _K, method)

    jobs = {
        f"Segments.plot, {kind}, 20,000 x 8": (kind, partial(found, method))
        for method, kinds in (
            ("kmeans", ["clusters", "profiles", "silhouettes", "choice"]),
            ("ward", ["dendrogram"]),
            ("fuzzy", ["memberships"]),
        )
        for kind in kinds
    }
    jobs["KChoice.plot, elbow"] = "elbow", lambda: found("kmeans").choice
    jobs["Rules.plot, network, 50,000 baskets"] = "network", cache(partial(_rules, 50_000))
    for name, (kind, result) in jobs.items():
        draw = partial(_drawn, lambda it, ax, kind=kind: it.plot(kind, ax=ax))
        yield _alone(name, partial(draw, lambda result=result: (result(),)), Axes.has_data)


def _page(find: Callable[[], Any], _: int) -> tuple[str, int]:
    found = find()
    with tempfile.TemporaryDirectory() as folder:
        found.report(path := Path(folder, "report.html"))
        return path.read_text("utf-8"), found.k if hasattr(found, "k") else len(found)


def _reports() -> Iterator[Case]:
    def segments(n_rows: int) -> shoal.Segments:
        return shoal.segment(groups(n_rows, 8), _K)

    def discovery(n_baskets: int) -> shoal.Discovery:
        return shoal.discover_rules(_baskets(n_baskets))

    jobs = {f"Segments.report, {n:,} x 8": partial(segments, n) for n in _ROWS}
    jobs |= {f"Rules.report, {n:,} baskets": partial(_rules, n) for n in _BASKETS}
    jobs |= {f"Itemsets.report, {n:,} baskets": partial(_itemsets, n) for n in _BASKETS}
    jobs["Discovery.report, 5,000 baskets"] = partial(discovery, 5_000)
    for name, find in jobs.items():
        yield _alone(name, partial(_page, cache(find)), lambda it: f"<h1>{it[1]:,} " in it[0])


def _traced(job: Callable[[], Any], _: int) -> str:
    with shoal.trace(file=(file := io.StringIO())):
        job()
    return file.getvalue()


def _traces() -> Iterator[Case]:
    def fit(estimator: Any, n_rows: int) -> Any:
        return estimator(3).fit(groups(n_rows, 2))

    for estimator in shoal.KMeans, shoal.FuzzyCMeans, shoal.KMedoids, shoal.AgglomerativeClustering:
        for n in 10, 2_000, 20_000:
            name = f"trace, {estimator.__name__}, {n:,} x 2"
            run = partial(_traced, partial(fit, estimator, n))
            yield _alone(name, run, lambda text, n=n: f": {n:,} rows" in text and "c2" in text)
    for n in _BASKETS:
        run = partial(_traced, partial(_rules, n, algorithm="apriori"))
        name = f"trace, association_rules, {n:,} baskets"
        yield _alone(name, run, lambda text: "Level 3" in text and "\nResult: " in text)


def cases(data: Path) -> Iterator[Case]:
    for area in _curves, _rows, _trees, _profiles, _of_baskets, _of_results, _reports, _traces:
        yield from area()
