"""`segment`, from what a user holds to the labels. The script's k-means makes just one start."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import fastcluster
import kmedoids
import numpy as np
import pandas as pd
import polars as pl
import skfuzzy
from scipy import sparse
from scipy.cluster.hierarchy import fcluster
from sklearn.cluster import BisectingKMeans, KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score, pairwise_distances, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, scale

import shoal
from benchmarks.harness import Case
from benchmarks.sweep.inputs import HOLDERS, documents, groups, in_order, repeated
from benchmarks.sweep.workflows.scripts import SIZES, USUAL, K, case, mixed, numbers, pipeline
from shoal.compute.arrays import Array

# Capping outliers and weighing categories cost a little in the script's own terms.
_MOST_EXCESS = 0.05
_SEEDS = 10
_GROUPS = 12
_FEW = 3_000


def _sse(rows: Any, labels: Array) -> float:
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    sums = members @ rows
    between = np.ravel((sums * sums).sum(axis=1)) / np.maximum(members.sum(axis=1), 1)
    return float((rows * rows).sum() - between.sum())


def _as_tight(rows: Any, ours: Array, *theirs: Array) -> tuple[bool, str]:
    if isinstance(rows, pl.DataFrame | pd.DataFrame):
        frame = rows.to_pandas() if isinstance(rows, pl.DataFrame) else rows
        rows = np.nan_to_num(scale(frame.select_dtypes("number")))
    rows = sparse.csr_array(rows) if sparse.issparse(rows) else np.asarray(rows, float)
    excess = _sse(rows, ours) / min(_sse(rows, labels) for labels in theirs) - 1
    return excess < _MOST_EXCESS, f"SSE {excess:+.1%}"


def _script(rows: Any, k: int = K) -> Array:
    if isinstance(rows, pl.DataFrame) and "region" in rows:
        rows = rows.to_pandas()
    is_frame = isinstance(rows, pl.DataFrame | pd.DataFrame)
    return (pipeline(rows, k) if is_frame else KMeans(k, random_state=0)).fit_predict(rows)


def _given(name: str, make: Callable[[], Any], k: int = K) -> Case:
    peers = {"sklearn": partial(_script, k=k)}
    return case(
        f"segment, {name}, k={k:,}", make, lambda it: shoal.segment(it, k).labels, peers, _as_tight
    )


def _frame(rows: Array) -> pd.DataFrame:
    return HOLDERS["pandas"](rows)


def _with_codes(n_rows: int) -> pd.DataFrame:
    return numbers(n_rows, 4).assign(token="t" + pd.RangeIndex(n_rows).astype(str))


def _tables() -> Iterator[Case]:
    for n_rows in SIZES:
        yield _given(f"mixed pandas, {n_rows:,} x 11", partial(mixed, n_rows))
        yield _given(f"float32, {n_rows:,} x 12", lambda n=n_rows: groups(n, 12).astype("f4"))
    yield _given(f"mixed Polars, {USUAL:,} x 11", lambda: pl.from_pandas(mixed(USUAL)))
    for name in (name for name in HOLDERS if name != "float32"):
        yield _given(f"{name}, {USUAL:,} x 12", lambda n=name: HOLDERS[n](groups(USUAL, 12)))
    yield _given("sparse, 5,000 x 20,000", partial(documents, 5_000))
    yield _given(f"pandas, {USUAL:,} x 1", partial(numbers, USUAL, 1))
    yield _given("pandas, 300 x 10,000", partial(numbers, 300, 10_000))
    yield _given("float64, 300 x 10,000", partial(groups, 300, 10_000))
    yield _given(f"pandas, {USUAL:,} x 12", partial(numbers, USUAL), 2)
    yield _given("pandas, 15,000 x 4", partial(numbers, 15_000, 4), 5_000)
    yield _given(f"sorted pandas, {USUAL:,} x 12", lambda: _frame(in_order(groups(USUAL, 12))))
    yield _given(f"repeated pandas, {USUAL:,} x 12", lambda: _frame(repeated(groups(USUAL, 12))))
    yield case(
        f"segment, pandas with a million categories, 1,000,000 x 5, k={K}",
        partial(_with_codes, 1_000_000),
        lambda frame: shoal.segment(frame, K).labels,
        {"sklearn": lambda frame: _script(frame.drop(columns="token"))},
        _as_tight,
    )


def _files(folder: Path) -> Iterator[Case]:
    kinds: dict[str, tuple[Any, Any, Any]] = {
        "csv": (mixed, partial(pd.DataFrame.to_csv, index=False), pl.read_csv),
        "parquet": (mixed, pd.DataFrame.to_parquet, pd.read_parquet),
        "npy": (lambda n: groups(n, 12), lambda rows, path: np.save(path, rows), np.load),
    }
    for suffix, (make, write, read) in kinds.items():
        path = folder / f"rows.{suffix}"
        yield case(
            f"segment, .{suffix} file, {USUAL:,} rows, k={K}",
            lambda make=make, write=write, path=path: write(make(USUAL), path) or path,
            lambda path: shoal.segment(path, K).labels,
            {"sklearn": lambda path, read=read: _script(read(path))},
            lambda path, *labels, read=read: _as_tight(read(path), *labels),
        )


def _best_silhouette(frame: pd.DataFrame) -> Array:
    rows = pipeline(frame)[:-1].fit_transform(frame)
    tried = (_script(rows, k) for k in range(2, 16))
    return max(tried, key=partial(silhouette_score, rows, sample_size=2_000, random_state=0))


def _as_near(_: Any, *labels: Array) -> tuple[bool, str]:
    ours, theirs = (int(it.max()) + 1 for it in labels)
    # Of 150 rows, the smaller groups get only a handful each.
    is_right = abs(ours - _GROUPS) <= _GROUPS / 3
    return is_right, f"k {ours} against {theirs}, of {_GROUPS}"


def _linked(method: str, rows: Array) -> Array:
    link = fastcluster.linkage_vector if method in ("ward", "single") else fastcluster.linkage
    return fcluster(link(rows, method), K, "maxclust")


def _same_groups(_: Any, ours: Array, theirs: Array) -> tuple[bool, str]:
    agreement = adjusted_rand_score(ours, theirs)
    return agreement > 0.999, f"ARI {agreement:.3f}"


def _as_tight_on_average(frame: pd.DataFrame, *timed: Array) -> tuple[bool, str]:
    """An early cut is never mended, so the seed alone moves a bisection's SSE by some 15%."""
    rows, fits = scale(frame), [timed]
    for seed in range(1, _SEEDS):
        found = shoal.segment(frame, K, "bisecting", scale="standard", random_state=seed)
        fits.append((found.labels, BisectingKMeans(K, random_state=seed).fit_predict(rows)))
    ours, theirs = np.mean([[_sse(rows, labels) for labels in pair] for pair in fits], axis=0)
    excess = ours / theirs - 1
    return excess < _MOST_EXCESS, f"SSE {excess:+.1%} over {_SEEDS} seeds"


def _methods() -> Iterator[Case]:
    peers: dict[str, tuple[dict[str, Any], Any]] = {
        "fuzzy": (
            {"skfuzzy": lambda it: skfuzzy.cmeans(it.T, K, 2, 1e-4, 300, seed=0)[1].argmax(axis=0)},
            _as_tight,
        ),
        "medoids": (
            {"kmedoids": lambda it: kmedoids.fasterpam(pairwise_distances(it), K).labels},
            _as_tight,
        ),
        "bisecting": (
            {"sklearn": BisectingKMeans(K, random_state=0).fit_predict},
            _as_tight_on_average,
        ),
        "diana": ({}, lambda _, labels: (len(set(labels)) == K, f"{len(set(labels))} segments")),
    }
    for method in "ward", "average", "complete", "single":
        peers[method] = {"fastcluster": partial(_linked, method)}, _same_groups
    for method, (runners, judge) in peers.items():
        yield case(
            f"segment, {method}, pandas, {_FEW:,} x 12, k={K}",
            partial(numbers, _FEW),
            lambda it, method=method: shoal.segment(it, K, method, scale="standard").labels,
            {name: lambda it, run=run: run(scale(it)) for name, run in runners.items()},
            judge,
        )
    for n_rows in SIZES[:2]:
        yield case(
            f"segment, pandas, {n_rows:,} x 12, k chosen",
            partial(numbers, n_rows),
            lambda frame: shoal.segment(frame).labels,
            {"sklearn": _best_silhouette},
            _as_near,
        )


def _topics(texts: Any) -> Array:
    words = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english", max_features=10_000)
    themes = TruncatedSVD(100, random_state=0)
    return make_pipeline(words, themes, Normalizer(), KMeans(5, random_state=0)).fit_predict(texts)


def _texts(data: Path) -> Iterator[Case]:
    def news(n_rows: int) -> pl.DataFrame:
        return pl.read_csv(data / "tables" / "bbc_news.csv.gz").sample(n_rows, seed=0)

    def judge(frame: pl.DataFrame, *labels: Array) -> tuple[bool, str]:
        ours, theirs = (adjusted_rand_score(frame["category"], it) for it in labels)
        return ours > theirs - 0.05, f"ARI {ours:.2f} against {theirs:.2f}"

    holders = {"Polars text": lambda it: it.select("text"), "strings": lambda it: list(it["text"])}
    for name, n_rows in ("Polars text", 2_000), ("strings", 150):
        yield case(
            f"segment, {name}, {n_rows:,} articles, k=5",
            partial(news, n_rows),
            lambda frame, hold=holders[name]: shoal.segment(hold(frame), 5).labels,
            {"sklearn": lambda frame: _topics(frame["text"])},
            judge,
        )


def cases(data: Path, folder: Path) -> Iterator[Case]:
    yield from _tables()
    yield from _files(folder)
    yield from _methods()
    yield from _texts(data)
