"""What `Segments` and a `SegmentModel` give. Each call starts from a result with nothing cached."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
import polars as pl
from matplotlib.figure import Figure
from sklearn.metrics import silhouette_score
from sklearn.tree import DecisionTreeClassifier, export_text

import shoal
from benchmarks.harness import Case
from benchmarks.sweep.inputs import groups
from benchmarks.sweep.workflows.scripts import SIZES, USUAL, K, case, mixed, numbers, pipeline


class _Fitted:
    """A frame, with its segments and the script's pipeline."""

    def __init__(self, frame: pd.DataFrame, k: int, held: Any = None) -> None:
        self.frame, self.held = frame, frame if held is None else held
        self._found = shoal.segment(self.held, k)
        self.labels, self.matrix = self._found.labels, self._found.matrix
        self.pipeline = pipeline(frame, k)
        if held is None:
            self.pipeline.fit(frame)
        else:
            self.pipeline = self.pipeline[-1].fit(held)

    @property
    def found(self) -> shoal.Segments:
        return replace(self._found)

    @cached_property
    def model(self) -> shoal.SegmentModel:
        return self._found.model

    @cached_property
    def polars(self) -> pl.DataFrame:
        return pl.from_pandas(self.frame)


_TABLES: dict[str, Callable[[], _Fitted]] = {
    **{f"mixed pandas, {n:,} x 11": lambda n=n: _Fitted(mixed(n), K) for n in SIZES},
    f"float64, {USUAL:,} x 12": lambda: _Fitted(numbers(USUAL), K, groups(USUAL, 12)),
    "pandas, 300 x 10,000": lambda: _Fitted(numbers(300, 10_000), K),
    "pandas, 15,000 x 4, k=5,000": lambda: _Fitted(numbers(15_000, 4), 5_000),
}
_USUAL = f"mixed pandas, {USUAL:,} x 11"


@lru_cache(1)
def _fitted(table: str) -> _Fitted:
    return _TABLES[table]()


def _means_by_pandas(it: _Fitted) -> pd.DataFrame:
    by_segment = it.frame.groupby(it.labels)
    words = {n: by_segment[n].value_counts().unstack().idxmax(axis=1) for n in _words(it)}
    return by_segment.mean(numeric_only=True).assign(**words)


def _means_by_polars(it: _Fitted) -> pl.DataFrame:
    means = pl.col(pl.Float64).mean(), pl.col(_words(it)).mode().first()
    return it.polars.group_by(cluster=pl.Series(it.labels)).agg(*means).sort("cluster")


def _words(it: _Fitted) -> list[str]:
    return ["region", "plan"] if "region" in it.frame else []


def _same_means(_: _Fitted, ours: pl.DataFrame, theirs: pd.DataFrame, *__: Any) -> tuple[bool, str]:
    means = theirs.select_dtypes("number")
    gap = np.abs(ours[:, 3 : 3 + means.shape[1]].to_numpy() - means.to_numpy()).max()
    return gap < 1e-9, f"Means within {gap:.0e}"


def _own_labels(it: _Fitted, labels: Any, *_: Any) -> tuple[bool, str]:
    share = np.mean(np.asarray(labels) == it.labels[: len(labels)])
    return share == 1, f"{share:.0%} get their own label"


def _labelled(it: _Fitted, rows: Any, *_: Any) -> tuple[bool, str]:
    return _own_labels(it, rows["cluster"])


def _at_every_size(table: str, folder: Path) -> Iterator[Case]:
    def on(name: str, *rest: Any) -> Case:
        return case(f"{name}, {table}", partial(_fitted, table), *rest)

    means = {"pandas": _means_by_pandas, "Polars": _means_by_polars}
    yield on("Segments.profile", lambda it: it.found.profile(), means, _same_means)
    yield on(
        "Segments.__repr__",
        lambda it: repr(it.found),
        {},
        lambda it, text: (f"{len(it.labels):,} rows" in text, f"{len(text):,} characters"),
    )
    for name, rows in ("", slice(None)), (" of one row", slice(1)):
        yield on(
            f"SegmentModel.assign{name}",
            lambda it, rows=rows: it.model.assign(it.held[rows]),
            {"sklearn": lambda it, rows=rows: it.pipeline.predict(it.held[rows])},
            _own_labels,
        )
    ours, theirs = folder / "model.json", folder / "model.joblib"

    def save(it: _Fitted) -> None:
        # Among thousands of segments, some have just one row.
        it.model.save(ours, save_rows=True)

    def saved() -> _Fitted:
        it = _fitted(table)
        save(it)
        joblib.dump(it.pipeline, theirs)
        return it

    def as_before(it: _Fitted, *_: Any) -> tuple[bool, str]:
        return _own_labels(it, shoal.load(ours).assign(it.held[:100]))

    dump = {"joblib": lambda it: joblib.dump(it.pipeline, theirs)}
    yield on("SegmentModel.save", save, dump, as_before)
    read = {"joblib": lambda _: joblib.load(theirs)}
    yield case(f"load, {table}", saved, lambda _: shoal.load(ours), read, as_before)
    if table == _USUAL:
        yield on("Segments.save", lambda it: it.found.save(ours), dump, as_before)


def _tree(it: _Fitted) -> str:
    columns = pd.get_dummies(it.frame.drop(columns="customer_id"))
    return export_text(DecisionTreeClassifier(max_depth=4).fit(columns, it.labels))


def _at_the_usual_size(folder: Path) -> Iterator[Case]:
    def on(name: str, *rest: Any) -> Case:
        return case(f"{name}, {_USUAL}", partial(_fitted, _USUAL), *rest)

    def beside(it: _Fitted) -> pl.DataFrame:
        return it.polars.with_columns(cluster=it.labels)

    def predicted(it: _Fitted) -> pd.DataFrame:
        return it.frame.assign(cluster=it.pipeline.predict(it.frame))

    by_pandas = {"pandas": lambda it: it.frame.assign(cluster=it.labels)}
    yield on("Segments.to_pandas", lambda it: it.found.to_pandas(), by_pandas, _labelled)
    yield on("Segments.to_polars", lambda it: it.found.to_polars(), {"Polars": beside}, _labelled)
    ours, theirs, page = (folder / name for name in ("ours.csv", "theirs.csv", "page.html"))
    yield on(
        "Segments.write",
        lambda it: it.found.write(ours),
        {"Polars": lambda it: beside(it).write_csv(theirs)},
        lambda it, *_: _labelled(it, pl.read_csv(ours)),
    )
    script = {"sklearn": predicted}
    yield on("Segments.assign", lambda it: it.found.assign(it.frame), script, _own_labels)
    yield on(
        "SegmentModel.apply", lambda it: it.model.apply(it.frame).to_polars(), script, _labelled
    )
    yield on(
        "SegmentModel.profile",
        lambda it: it.model.profile(),
        {},
        lambda it, ours: _same_means(it, ours, _means_by_pandas(it)),
    )
    yield on(
        "SegmentModel.shares",
        lambda it: it.model.shares(it.labels),
        {"pandas": lambda it: pd.Series(it.labels).value_counts(normalize=True)},
        lambda _, ours, theirs: (np.allclose(ours["share"], theirs), "The same shares"),
    )
    yield on(
        "Segments.rules",
        lambda it: it.found.rules(),
        {"sklearn's tree": _tree},
        lambda _, rules, __: (rules["cluster"].n_unique() == K, f"{rules.height} rules"),
    )
    yield on(
        "Segments.silhouette",
        lambda it: it.found.silhouette,
        {"sklearn": lambda it: silhouette_score(it.matrix, it.labels, sample_size=2_000)},
        lambda _, ours, theirs: (abs(ours - theirs) < 0.03, f"{ours:.2f} against {theirs:.2f}"),
    )
    yield on(
        "Segments.portraits",
        lambda it: it.found.portraits,
        {},
        lambda it, found: (
            all(it.labels[one.typical_row] == one.number for one in found),
            "Each typical row is a member",
        ),
    )
    yield on(
        "Segments.plot",
        lambda it: it.found.plot(ax=Figure().subplots()),
        {},
        lambda _, axes: (axes.has_data(), "Drawn"),
    )
    yield on(
        "Segments.report",
        lambda it: it.found.report(page),
        {},
        lambda *_: (f"{USUAL:,}" in page.read_text(), f"{page.stat().st_size / 1e3:.0f} kB"),
    )


def cases(data: Path, folder: Path) -> Iterator[Case]:
    for table in _TABLES:
        yield from _at_every_size(table, folder)
        if table == _USUAL:
            yield from _at_the_usual_size(folder)
