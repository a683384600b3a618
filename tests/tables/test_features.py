import numpy as np
import polars as pl
import pytest

from shoal.errors import InputError, ShoalWarning
from shoal.tables.columns import choose_columns
from shoal.tables.features import prepare_features, with_labels
from shoal.tables.read import read_cells
from shoal.tables.table import Table


def table(**columns):
    return Table(pl.DataFrame(columns))


def test_only_columns_that_measure_something_are_chosen():
    some = [str(value % 7) for value in range(30)]
    wide = table(
        n=list(range(1, 31)),
        town=["Ely"] * 30,
        CustomerID=some,
        postcode=["0" + cell for cell in some],
        paid=some,
        day=list(range(30)),
        cluster=some,
    )
    used, left_out = choose_columns(wide)
    assert used == ["paid", "day"]
    assert left_out == {
        "identifier": ["n", "CustomerID", "postcode"],
        "not numeric": ["town"],
        "earlier result": ["cluster"],
    }
    assert choose_columns(wide, ["N", "day", "n", "paid"], ["PAID"]) == (["n", "day"], {})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": ["x", "y"]}, "no numeric column"),
        ({"columns": ["x"], "exclude": ["x"]}, "leaves no column"),
        ({"exclude": ["z"]}, "no column 'z'"),
        ({"columns": ["name"]}, "'a' in column 'name' is not a number"),
        ({}, r"No row .* \(gaps: x \(1\), y \(1\)\)"),
        ({"columns": ["big"], "scale": "robust"}, "`scale` must be"),
        ({"columns": ["big"]}, "'big' has values too large"),
    ],
)
def test_an_impossible_choice_is_refused(options, message):
    columns = {"name": ["a", "b"], "x": [1, None], "y": [None, 2]}
    if options.get("columns") == ["big"]:
        columns["big"] = [1e200, -1e200]
    with pytest.raises(InputError, match=message):
        prepare_features(table(**columns), **options)


def test_z_scores_can_be_undone():
    source = table(grams=[1000.0, 3000.0], metres=[1e9 + 1, 1e9 + 2], same=[0.1, 0.1])
    features = prepare_features(source)
    assert features.matrix.tolist() == [[-1, -1, 0], [1, 1, 0]]
    np.testing.assert_array_equal(features.scaling.undo(features.matrix), source.cells.to_numpy())
    np.testing.assert_array_equal(prepare_features(source, scale="none").matrix, source.cells)


def test_incomplete_rows_keep_their_place_without_a_label(saved):
    source = read_cells(saved("id,x,y\n007,1.50,2\n008,NA,3\n,,\n009,4,5\n"))
    with pytest.warns(ShoalWarning, match=r"Left out 2 rows with missing values, in x \(2\), y"):
        features = prepare_features(source, columns=["x", "y"], scale="none")
    assert features.matrix.tolist() == [[1.5, 2], [4, 5]]

    def labelled(types):
        return with_labels(source, features.rows, np.array([1, 0], np.int32), types=types).rows()

    gap = (None,) * 4
    assert labelled(False) == [
        ("007", "1.50", "2", 1),
        ("008", "NA", "3", None),
        gap,
        ("009", "4", "5", 0),
    ]
    assert labelled(True) == [("007", 1.5, 2, 1), ("008", None, 3, None), gap, ("009", 4, 5, 0)]


def test_an_earlier_cluster_column_is_kept():
    source = table(cluster=["new"], cluster_previous=["old"])
    with pytest.warns(ShoalWarning, match="kept as 'cluster_previous_2'"):
        frame = with_labels(source, pl.Series([0]), np.array([5]), types=False)
    assert frame.to_dicts() == [
        {"cluster_previous_2": "new", "cluster_previous": "old", "cluster": 5}
    ]


def test_a_row_of_sums_is_not_clustered():
    x, y = [3.0, 1, 4, 1, 5, 9, 2, 6, 5], [2.0, 7, 1, 8, 2, 8, 1, 8, 2]
    with pytest.warns(ShoalWarning, match="row 10.*sum of the others"):
        assert len(prepare_features(table(x=[*x, sum(x)], y=[*y, sum(y)])).matrix) == 9
    assert len(prepare_features(table(x=[*x, sum(x)], y=[*y, 3])).matrix) == 10
