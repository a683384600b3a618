"""The methods of baskets and of results, against the same step in pandas, and the recommender."""

import io
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import shoal
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.sweep.association.shops import SHOPS, lines, lists, race

_CARTS = 5_000
_PICKS = 5


def _baskets_cases(shape: str) -> Iterator[Case]:
    """The peer holds the same order lines in Polars."""

    def given() -> tuple[shoal.Baskets, pl.DataFrame, str]:
        frame = lines(shape, "text")
        return shoal.Baskets.from_long(frame), frame, frame["product"][0]

    def n_lines(held: Any) -> tuple[int]:
        if isinstance(held, shoal.Baskets):
            return (int(held.counts.sum()),)
        return (held["count"] @ held["count"] if "count" in held else len(held),)

    steps: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
        "item_counts": (
            lambda baskets, *_: baskets.item_counts(),
            lambda _, frame, item: frame["product"].value_counts(sort=True),
        ),
        "without": (
            lambda baskets, _, item: baskets.without(item),
            lambda _, frame, item: frame.filter(pl.col("product") != item),
        ),
        "take": (
            lambda baskets, *_: baskets.take(slice(None, None, 2)),
            lambda _, frame, item: frame.filter(pl.col("order") % 2 == 0),
        ),
    }
    for name, (ours, peer) in steps.items():
        yield race(
            f"Baskets.{name}, {shape}",
            given,
            lambda held, step=ours: step(*held),
            {"Polars": lambda held, step=peer: step(*held)},
            n_lines,
        )


def _saved(suffix: str, write: Callable[[Path], Any]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, f"found.{suffix}"))
        return suffix, io.BytesIO(path.read_bytes())


def _counts(result: Any) -> tuple[int, ...]:
    """Return the number of rows, and a sum that shows the order of their counts."""
    if isinstance(result, str):
        return (min(len(result.splitlines()), 10),)
    if isinstance(result, tuple):
        result = getattr(pl, f"read_{result[0]}")(result[1])
    frame = result.to_polars() if hasattr(result, "n_baskets") else result
    counts = np.array(frame) if isinstance(frame, list) else frame["count"].to_numpy()
    return len(counts), int(counts @ np.arange(len(counts)))


def _sorted(frame: pd.DataFrame) -> pd.DataFrame:
    """Break ties by the items, as Shoal does."""
    ties = frame.columns.intersection(["itemset", "antecedent", "consequent", "cart", "item"])
    return frame.sort_values(["count", *ties], ascending=[False, *[True] * len(ties)])


_STEPS: dict[str, tuple[Callable[[Any], Any], Callable[[pd.DataFrame], Any] | None]] = {
    "to_polars": (lambda found: found.to_polars(), None),
    "to_pandas": (lambda found: found.to_pandas(), None),
    "head": (lambda found: found.head(), lambda frame: frame.head(10)),
    "sort": (lambda found: found.sort(), _sorted),
    "filter": (
        lambda found: found.with_frame(found.to_polars().filter(pl.col("count") % 2 == 0)),
        lambda frame: frame[frame["count"] % 2 == 0],
    ),
    "iteration": (
        lambda found: [row["count"] for row in found],
        lambda frame: [row["count"] for row in frame.to_dict("records")],
    ),
    "repr": (repr, repr),
    "save CSV": (
        lambda found: _saved("csv", found.save),
        lambda frame: _saved("csv", partial(frame.to_csv, index=False)),
    ),
    "save Parquet": (
        lambda found: _saved("parquet", found.save),
        lambda frame: _saved("parquet", frame.to_parquet),
    ),
}


def _result_cases(kind: str, shape: str, steps: list[str]) -> Iterator[Case]:
    """The peer holds the same rows in a pandas frame, with tuples of items, as pyfim gives them."""
    least, baskets = SHOPS[shape].min_count, partial(lists, shape, "text")
    find: Callable[[], Any] = {
        "Itemsets": lambda: shoal.frequent_itemsets(baskets(), min_count=least),
        "Rules": lambda: shoal.association_rules(baskets(), min_count=least, min_confidence=0.2),
        "Recommendations": lambda: _fit(baskets()).recommend_many(baskets()[:_CARTS]),
    }[kind]

    def given() -> tuple[Any, pd.DataFrame]:
        found = find()
        columns = {
            own.name: list(map(tuple, own.to_list())) if own.dtype == pl.List else own.to_numpy()
            for own in found.to_polars()
        }
        return found, pd.DataFrame(columns)

    for step in steps:
        ours, peer = _STEPS.get(step) or (lambda found: found.with_measures(), None)
        yield race(
            f"{kind}.{step}, {shape}",
            given,
            lambda held, ours=ours: ours(held[0]),
            {"pandas": lambda held, peer=peer: peer(held[1])} if peer else {},
            _counts,
            None if peer else lambda: _counts(find()),
        )


def _fit(baskets: Any) -> shoal.Recommender:
    return shoal.Recommender().fit(baskets)


class _Pairs:
    """What a user would write with SciPy: each item's confidence from the cart's items, summed."""

    def __init__(self, baskets: list[list[str]]) -> None:
        self.codes = {item: n for n, item in enumerate(Counter(chain.from_iterable(baskets)))}
        self.items, onehot = np.array(list(self.codes), object), self._onehot(baskets)
        together = (onehot.T @ onehot).tocsr()
        self.confidence = sparse.diags_array(1 / together.diagonal()) @ together

    def _onehot(self, baskets: list[list[str]]) -> Any:
        codes = np.fromiter(map(self.codes.__getitem__, chain.from_iterable(baskets)), np.int32)
        cells = np.ones(len(codes), np.float32), codes, np.cumsum([0, *map(len, baskets)])
        return sparse.csr_array(cells, (len(baskets), len(self.codes)))

    def recommend_many(self, carts: list[list[str]]) -> pd.DataFrame:
        onehot = self._onehot(carts)
        scores = (onehot @ self.confidence).toarray()
        scores[onehot.nonzero()] = 0
        best = np.argpartition(-scores, _PICKS)[:, :_PICKS].ravel()
        owners = np.repeat(np.arange(len(carts)), _PICKS)
        return pd.DataFrame(
            {"cart": owners, "item": self.items[best], "score": scores[owners, best]}
        )


def _recommender_cases(shape: str, n_carts: list[int]) -> Iterator[Case]:
    """The scores differ, so the check is that each cart gets its number of new items."""
    baskets = partial(lists, shape, "text")

    def n_new(picks: Any) -> tuple[int]:
        if isinstance(picks, _Pairs | shoal.Recommender):
            picks = picks.recommend_many(baskets()[:1])
        picks = picks if isinstance(picks, pd.DataFrame) else picks.to_pandas()
        pairs = zip(picks.get("cart", [0] * len(picks)), picks["item"], strict=True)
        if not (new := {(cart, item) for cart, item in pairs if item not in baskets()[cart]}):
            raise WrongAnswerError("no new item")
        return (len(new),)

    yield race(f"Recommender.fit, lists of text, {shape}", baskets, _fit, {"SciPy": _Pairs}, n_new)
    for n in n_carts:

        def ours(held: Any, n: int = n) -> Any:
            return held[0].recommend(held[2][0]) if n == 1 else held[0].recommend_many(held[2])

        yield race(
            f"Recommender.recommend{'_many' * (n > 1)}, {n:,} of {shape}",
            lambda n=n: (_fit(baskets()), _Pairs(baskets()), baskets()[:n]),
            ours,
            {"SciPy": lambda held: held[1].recommend_many(held[2])},
            n_new,
        )


def cases() -> Iterator[Case]:
    for shape in "150 baskets", "usual":
        yield from _baskets_cases(shape)
        yield from _result_cases("Rules", shape, [*_STEPS, "with_measures"])
        yield from _recommender_cases(shape, [1, _CARTS] if shape == "usual" else [1])
    for kind in "Itemsets", "Recommendations":
        yield from _result_cases(kind, "usual", list(_STEPS))
    yield from _recommender_cases("ten times", [])
    yield from _recommender_cases("a million items", [1])
