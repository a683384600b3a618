"""The tables of this area, the script that would segment them, and the form of its cases."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.harness import Case, WrongAnswerError
from benchmarks.sweep.inputs import groups

K = 8
SIZES = (150, 50_000, 500_000)
USUAL = SIZES[1]

Runner = Callable[[Any], Any]


def case(
    name: str,
    make: Callable[[], Any],
    ours: Runner,
    peers: dict[str, Runner],
    judge: Callable[..., tuple[bool, str]],
) -> Case:
    """Return a case whose runners take an input that is made once, and only if it is run.

    `judge` takes that input, our result and those of the peers. It says whether ours is right.
    """
    made = cache(make)

    def check(results: dict[str, list[Any]]) -> str:
        is_right, remark = judge(made(), *(turns[-1] for turns in results.values()))
        if not is_right:
            raise WrongAnswerError(remark)
        return remark

    def runner(run: Runner) -> Callable[[int], Any]:
        return lambda _: run(made())

    return Case(name, runner(ours), {name: runner(run) for name, run in peers.items()}, check)


def numbers(n_rows: int, n_columns: int = 12) -> pd.DataFrame:
    """Return a frame of nothing but numbers."""
    return pd.DataFrame(groups(n_rows, n_columns)).add_prefix("x")


@lru_cache(2)
def mixed(n_rows: int) -> pd.DataFrame:
    """Return an export: an identifier, eight numbers, one with gaps, and two categories."""
    frame = numbers(n_rows, 8)
    regions = pd.qcut(frame["x1"], 5, ["north", "south", "east", "west", "abroad"]).astype(str)
    plans = np.where(frame["x2"] > frame["x2"].median(), "monthly", "yearly")
    frame.loc[::40, "x0"] = np.nan
    return frame.assign(region=regions, plan=plans, customer_id="C" + frame.index.astype(str))


def pipeline(frame: pd.DataFrame, k: int = K) -> Pipeline:
    """Return the shortest pipeline that suits `frame`, to be fitted."""
    if "region" not in frame:
        return make_pipeline(StandardScaler(), KMeans(k, random_state=0))
    scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer(
        (scaled, list(frame.select_dtypes("number"))),
        (OneHotEncoder(handle_unknown="ignore"), ["region", "plan"]),
    )
    return make_pipeline(columns, KMeans(k, random_state=0))
