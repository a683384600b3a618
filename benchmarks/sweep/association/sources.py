"""Each way to make baskets, timed up to the itemsets, as libraries share no form before that."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import rusket
from scipy import sparse

import shoal
from benchmarks.harness import Case
from benchmarks.sweep.association.shops import (
    SHOPS,
    lines,
    list_column,
    lists,
    pyfim_itemsets,
    race,
    totals,
)
from benchmarks.sweep.inputs import groups
from shoal import Baskets


def _case(
    name: str, shape: str, given: Callable[[], Any], make: Callable[[Any], Baskets], **peers: Any
) -> Case:
    shop = SHOPS[shape]
    return race(
        f"Baskets.{name}, {shape}",
        given,
        lambda held: shoal.frequent_itemsets(make(held), min_count=shop.min_count).to_polars(),
        {label: partial(peer, min_count=shop.min_count) for label, peer in peers.items()},
        partial(totals, shop.n_baskets),
    )


def _pyfim_after(convert: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda held, min_count: pyfim_itemsets(convert(held), min_count)


def _grouped(frame: Any) -> list[list[Any]]:
    """Polars makes the lists sooner than pandas does, even of a pandas frame."""
    return list_column(pl.DataFrame(frame)).to_list()


def _rusket(onehot: Any, min_count: int) -> Any:
    return rusket.fpgrowth(onehot, min_support=(min_count - 0.5) / onehot.shape[0])


def _rusket_long(frame: Any, min_count: int) -> Any:
    return _rusket(rusket.from_transactions_csr(frame)[0], min_count)


def _list_cases(shape: str) -> Iterator[Case]:
    holders: dict[str, Callable[[], Any]] = {
        "sets": lambda: list(map(set, lists(shape, "text"))),
        "pandas column": lambda: pd.Series(lists(shape, "text")),
    }
    for name, given in holders.items():
        yield _case(f"from_lists, {name}", shape, given, Baskets.from_lists, pyfim=pyfim_itemsets)
    yield _case(
        "from_lists, NumPy arrays",
        shape,
        lambda: list(map(np.array, lists(shape, "integers"))),
        Baskets.from_lists,
        pyfim=_pyfim_after(lambda arrays: [basket.tolist() for basket in arrays]),
    )
    yield _case(
        "from_lists, Polars column",
        shape,
        lambda: list_column(lines(shape, "text")),
        Baskets.from_lists,
        pyfim=_pyfim_after(pl.Series.to_list),
    )


def _long_case(shape: str, holder: str, kind: str) -> Case:
    holders: dict[str, Callable[[pl.DataFrame], Any]] = {
        "Polars": lambda frame: frame,
        "pandas": pl.DataFrame.to_pandas,
        "shuffled Polars": lambda frame: frame.sample(fraction=1, shuffle=True, seed=0),
        "Polars with text ids": lambda frame: frame.cast({"order": pl.String}),
        "categorical pandas": lambda frame: frame.to_pandas().astype({"product": "category"}),
    }
    return _case(
        f"from_long, {holder}, {kind}",
        shape,
        lambda: holders[holder](lines(shape, kind)),
        Baskets.from_long,
        pyfim=_pyfim_after(_grouped),
        rusket=_rusket_long,
    )


def _matrix(shape: str) -> Any:
    places = lines(shape, "integers").select(pl.all().rank("dense") - 1).to_numpy()
    return sparse.csr_matrix((np.ones(len(places), bool), tuple(places.T)))


def _onehot_case(shape: str, holder: str) -> Case:
    holders: dict[str, Callable[[Any], Any]] = {
        "NumPy": lambda matrix: matrix.toarray(),
        "NumPy Fortran": lambda matrix: matrix.toarray("F"),
        "NumPy int64": lambda matrix: matrix.toarray().astype(np.int64),
        "pandas": lambda matrix: pd.DataFrame(matrix.toarray()).add_prefix("item "),
        "pandas sparse": lambda matrix: pd.DataFrame.sparse.from_spmatrix(matrix).add_prefix("i"),
        "Polars": lambda matrix: pl.DataFrame(matrix.toarray(), orient="row"),
        "sparse": lambda matrix: matrix,
    }

    def given() -> Any:
        return holders[holder](_matrix(shape))

    return _case(f"from_onehot, {holder}", shape, given, Baskets.from_onehot, rusket=_rusket)


def _table_case(n_rows: int, holder: str) -> Case:
    min_count = max(n_rows // 100, 5)

    def given() -> Any:
        grades = np.array(["low", "fair", "high"])[groups(n_rows, 8).astype(int) // 4 % 3]
        frame = pl.DataFrame(grades, orient="row")
        return frame.to_pandas() if holder == "pandas" else frame

    def peer(frame: Any) -> Any:
        cells = pl.DataFrame(frame).to_dummies().cast(pl.Boolean)
        return _rusket(cells.to_numpy(order="c"), min_count)

    return race(
        f"Baskets.from_table, {holder}, {n_rows:,} rows",
        given,
        lambda frame: shoal.frequent_itemsets(
            Baskets.from_table(frame), min_count=min_count
        ).to_polars(),
        {"rusket": peer},
        partial(totals, n_rows),
    )


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def _written(shape: str, name: str) -> Path:
    path, frame = Path(_folder().name, name), lines(shape, "text")
    if name == "baskets.txt":
        path.write_text("\n".join(list_column(frame).list.join(",")))
    else:
        getattr(frame, f"write_{path.suffix[1:]}")(path)
    return path


def _file_cases(shape: str) -> Iterator[Case]:
    def split(path: Path) -> list[list[str]]:
        return [line.split(",") for line in path.read_text().splitlines()]

    given, read = partial(_written, shape, "baskets.txt"), partial(Baskets.read, layout="baskets")
    yield _case("read, a basket a line", shape, given, read, pyfim=_pyfim_after(split))
    for suffix, load in {"csv": pl.read_csv, "parquet": pl.read_parquet}.items():
        yield _case(
            f"read, order lines, {suffix}",
            shape,
            partial(_written, shape, f"orders.{suffix}"),
            partial(Baskets.read, basket="order", item="product"),
            pyfim=_pyfim_after(lambda path, load=load: _grouped(load(path))),
        )


def cases() -> Iterator[Case]:
    yield from _list_cases("usual")
    for holder in "pandas", "shuffled Polars", "Polars with text ids", "categorical pandas":
        yield _long_case("usual", holder, "text")
    for shape in "150 baskets", "usual", "ten times":
        yield from (_long_case(shape, "Polars", kind) for kind in ("text", "integers"))
        yield from _file_cases(shape)
    yield _long_case("150 baskets", "pandas", "text")
    yield _long_case("a million items", "Polars", "integers")
    for holder in "NumPy", "NumPy Fortran", "NumPy int64", "pandas", "pandas sparse", "Polars":
        yield _onehot_case("narrow", holder)
    for holder in "NumPy", "pandas", "sparse":
        yield from (_onehot_case(shape, holder) for shape in ("150 baskets", "usual"))
    for n_rows in 150, 100_000:
        yield from (_table_case(n_rows, holder) for holder in ("pandas", "Polars"))
