"""What `segment` takes besides a table, and what it gives back for it."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from shoal import InputError, load, segment

TOPICS = np.repeat([0, 1], [25, 15])
COUNTS = np.random.default_rng(0).poisson(4.0, (40, 12)) * (np.arange(12) // 6 == TOPICS[:, None])


@pytest.mark.parametrize("method", ["kmeans", "fuzzy", "medoids", "ward"])
def test_a_sparse_matrix_is_clustered_described_and_saved_as_it_is(tmp_path, method):
    rows = sparse.coo_matrix(COUNTS.astype(float))
    found = segment(rows, None if method == "kmeans" else 2, method)
    assert sparse.issparse(found.matrix)
    assert found.to_polars()["row", "cluster"].rows() == list(enumerate(TOPICS))
    assert set(found.portraits[1].words) == {f"column {number}" for number in range(7, 13)}
    assert "on 12 sparse columns" in repr(found)
    assert found.profile()["rows"].to_list() == [25, 15]
    found.save(tmp_path / "model.json", save_rows=method == "medoids")
    for new in rows, COUNTS:
        assert load(tmp_path / "model.json").assign(new).tolist() == TOPICS.tolist()


def test_what_would_make_a_sparse_matrix_dense_is_refused():
    rows = sparse.csr_array(COUNTS)
    for options in {"scale": "standard"}, {"pca": 2}, {"metric": "gower", "method": "medoids"}:
        with pytest.raises(InputError, match="does not go with a sparse matrix"):
            segment(rows, 2, **options)
    with pytest.raises(InputError, match="needs dense rows"):
        segment(COUNTS, 2).assign(rows)


@pytest.mark.parametrize("holder", [list, np.array, pd.Series, pl.Series])
def test_texts_need_no_table(documents, holder):
    found = segment(pl.DataFrame({"text": documents}), 2)
    assert segment(holder(documents), 2).labels.tolist() == found.labels.tolist()
    assert found.assign(holder(documents[:2])).tolist() == found.labels[:2].tolist()


def test_a_pandas_frame_comes_back_with_its_index_and_types(shoppers, kinds):
    frame = shoppers.to_pandas().astype({"town": "category"}).set_index(np.arange(120)[::-1])
    found, expected = segment(frame, 3), frame.assign(cluster=kinds)
    frame.loc[0, "age"] = -1
    pd.testing.assert_frame_equal(found.to_pandas(), expected)


def test_a_period_is_a_date(shoppers):
    frame = shoppers.to_pandas().assign(month=pd.PeriodIndex(["2024-01", "2024-03"] * 60, freq="M"))
    assert "month (date)" in repr(segment(frame, 3))
    assert segment(frame, 1, columns="month").profile()["month"].dt.day().to_list() == [31]
