"""`shoal cluster` and `shoal assign` on a file that is larger than `--memory`."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

SMALL = "--memory", "1MB"


@pytest.fixture
def rows(shoal):
    groups = np.repeat([0, 1], [4000, 2000])
    places = groups[:, None] * 8 + np.random.default_rng(0).standard_normal((6000, 2))
    frame = pl.DataFrame({"id": range(6000), "x": places[:, 0], "y": places[:, 1]})
    frame.write_csv("rows.csv")
    return frame.with_columns(cluster=groups)


def test_a_large_file_is_streamed_saved_reported_and_assigned(shoal, rows):
    outputs = "-o", "out.csv", "--save", "model.json", "--report", "page.html"
    found = shoal("cluster", "rows.csv", *SMALL, *outputs)
    assert re.search(r"Reading rows.csv in parts.* --memory is", found.stderr)
    assert "6,000 rows in out.csv" in found.stderr
    assert "2 segments in 6,000 rows" in found.stdout
    assert pl.read_csv("out.csv").equals(rows)
    assert "From a sample of 5,000 come" in Path("page.html").read_text()
    again = shoal("assign", "model.json", "rows.csv", *SMALL, "-o", "-")
    assert "in parts" in again.stderr
    assert again.stdout == Path("out.csv").read_text()


def test_a_method_that_cannot_stream_names_one_that_can(shoal, rows):
    found = shoal("cluster", "rows.csv", *SMALL, "--method", "medoids", status=2)
    assert re.search("--method medoids needs all the rows.* --method kmeans", found.stderr)
    assert "Reading" not in found.stderr
