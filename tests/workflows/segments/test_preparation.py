import datetime

import numpy as np
import polars as pl
import pytest

from shoal import InputError, load, segment

RNG = np.random.default_rng(0)
X = RNG.normal(size=100)


def notes(found):
    return {note.parameter: note.text for note in found.notes}


def used(found):
    return list(found.prepared.preparation.roles)


def test_what_does_not_describe_a_row_is_set_aside_and_can_be_brought_back():
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(n % 9) for n in range(100)]
    frame = pl.DataFrame(
        {
            "n": range(100),
            "x": X,
            "CustomerID": RNG.integers(0, 50, 100),
            "order number": RNG.permutation(100),
            "name": [f"N{n}" for n in range(100)],
            "street": [f"S{n % 60}" for n in range(100)],
            "same": 1,
            "day": days,
            "remark": [f"one of many words, number {n}" for n in range(100)],
            "rare": [1.0, 2.0] + [None] * 98,
            "cluster": [0, 1] * 50,
        }
    )
    found = segment(frame, 2)
    assert used(found) == ["x"]
    assert notes(found)["include"] == (
        "Set aside n, CustomerID, order number, name (identifier); street (too many categories); "
        "same (constant); day (date); remark (free text); rare (mostly empty); "
        "cluster (earlier result)."
    )
    assert used(segment(frame, 2, include=["DAY", "rare"], exclude="name")) == ["x", "day", "rare"]
    assert used(segment(frame, 2, columns=["street", "n"])) == ["street", "n"]
    assert segment(frame, 1, columns="day").profile()["day"].dt.day().to_list() == [4]


@pytest.mark.parametrize(
    ("fill", "value"), [("median", 2), ("mean", 4), (0, 0), ({"x": -1}, -1), ({"y": 7}, 2)]
)
def test_gaps_are_filled_and_no_row_is_lost(fill, value):
    found = segment(pl.DataFrame({"x": [1, 2, 9, None], "y": 0}), 2, scale="none", fill=fill)
    assert found.matrix[:, 0].tolist() == [1, 2, 9, value]
    assert "x (1)" in notes(found)["fill"]
    assert len(found.labels) == 4


def test_a_gap_in_a_category_favours_none_unless_it_is_given_one():
    frame = pl.DataFrame({"c": ["a", "a", "a", "b", None]})
    matrix = segment(frame, 1).matrix
    np.testing.assert_allclose(matrix[4], matrix[:4].mean(axis=0))
    assert segment(frame, 1, fill={"c": "?"}).feature_names == ["c=a", "c=?", "c=b"]


def test_each_scale_is_what_its_name_says():
    values = np.r_[X[:99] * 5 + 20, 1000]
    frame = pl.DataFrame({"x": values})

    def scaled(**options):
        return segment(frame, 1, **options).matrix[:, 0]

    z_scores = (values - values.mean()) / values.std()
    np.testing.assert_array_equal(scaled(scale="none"), values)
    np.testing.assert_allclose(scaled(scale="standard"), z_scores)
    np.testing.assert_allclose(scaled(log=False, clip=0), z_scores)
    np.testing.assert_allclose(scaled(scale="standard", weights={"x": 2}), 2 * z_scores)
    np.testing.assert_allclose(scaled(scale="range"), (values - values.min()) / np.ptp(values))
    np.testing.assert_allclose(
        scaled(scale="none", log="x"), np.arcsinh(values / np.median(values))
    )


@pytest.mark.parametrize("wild", [1e3, -1e9, 1e90])
def test_one_wild_value_does_not_take_a_segment(wild):
    groups = np.repeat([0, 1], [60, 40])
    frame = pl.DataFrame({"x": np.r_[wild, (X + 50 + 20 * groups)[1:]], "y": X[::-1] + 9 * groups})
    found = segment(frame)
    assert found.labels[1:].tolist() == groups[1:].tolist()
    assert "x (1)" in notes(found)["clip"]


def test_a_tail_with_rows_enough_for_a_segment_is_not_capped():
    found = segment(pl.DataFrame({"x": np.r_[X[:95], X[95:] + 50]}), log=False)
    assert found.sizes.tolist() == [95, 5]
    assert found.matrix.max() > 4


@pytest.mark.parametrize("values", [["m", "f"], [1, 2, 3], [True, False], list("NESW")])
def test_an_unrelated_category_is_described_but_cuts_no_segment(shoppers, kinds, values):
    frame = shoppers.with_columns(other=pl.Series(values * 60).head(120))
    found = segment(frame)
    assert found.labels.tolist() == kinds
    assert "other" in found.profile().columns
    assert notes(found)["include"].startswith("Gave no weight to other,")
    assert segment(frame, 3, include="other").matrix[:, -1].any()


def test_numbers_that_are_noise_get_no_weight_in_a_saved_model_either(tmp_path):
    rng, groups = np.random.default_rng(1), np.repeat([0, 1, 2], [120, 100, 80])
    rows = rng.normal(size=(300, 8))
    rows[:, :2] += np.array([[0, 0], [12, 0], [0, 12]])[groups]
    frame = pl.DataFrame(rows, list("xyabcdef"))
    found = segment(frame)
    assert found.labels.tolist() == groups.tolist()
    assert found.matrix.any(axis=0).tolist() == [True] * 2 + [False] * 6
    assert notes(found)["include"].endswith("as noise that hides the groups.")
    assert segment(frame, 3, include="a").matrix[:, 2].any()
    found.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").assign(frame).tolist() == groups.tolist()


@pytest.mark.parametrize(
    "offsets",
    [[[0], [5]], [[0], [6], [12]], [[0]] * 9 + [[7]], [[0, 0, 0], [0, 5, 5], [5, 0, 5], [5, 5, 0]]],
    ids=["two groups", "three", "a small one", "only jointly"],
)
def test_a_column_with_groups_of_its_own_is_not_noise_in_a_small_table(offsets):
    own = np.tile(offsets, (120 // len(offsets), 1))
    centres = np.column_stack([np.repeat([[0, 0], [8, 8]], 60, axis=0), own, np.zeros(120)])
    rows = centres + np.random.default_rng(0).normal(size=centres.shape)
    weighed = segment(pl.DataFrame(rows), 4).matrix.any(axis=0)
    assert weighed.tolist() == [True] * (len(weighed) - 1) + [False]


def test_the_tail_of_skewed_noise_is_no_group():
    rng = np.random.default_rng(0)
    groups = rng.normal(size=(600, 2)) + np.repeat([[0, 0], [8, 8]], 300, axis=0)
    frame = pl.DataFrame(np.column_stack([groups, rng.exponential(size=(600, 12))]))
    assert segment(frame, 2).matrix.any(axis=0).tolist() == [True] * 2 + [False] * 12


def test_few_whole_numbers_are_categories_unless_said_to_be_numbers():
    frame = pl.DataFrame({"x": X, "region": [1, 2, 3, 3] * 25, "floor": [1, 2, 3, 4] * 25})
    assert segment(frame, 1).feature_names == ["x", "region=3", "region=1", "region=2", "floor"]
    names = segment(frame, 1, numeric="region", categorical="floor").feature_names
    assert names == ["x", "region", "floor=1", "floor=2", "floor=3", "floor=4"]


def test_unscaled_numbers_are_clustered_without_the_categories(shoppers):
    assert used(segment(shoppers, 2, scale="none")) == ["age", "spend"]


def test_arrays_and_embeddings_are_left_as_they_are():
    vectors = (RNG.normal(size=(100, 3)) * [1, 100, 0]).astype(np.float32)
    assert segment(vectors, 2).matrix.dtype == np.float32
    np.testing.assert_array_equal(segment(vectors, 2).matrix, vectors)
    frame = pl.DataFrame({"x": X, "y": X**3, "embedding": vectors})
    np.testing.assert_array_equal(segment(frame, 2).matrix, vectors)
    mixed = segment(frame, 2, include=["x", "y"]).matrix
    assert mixed[:, 2:].var(axis=0).sum() == pytest.approx(2, 1e-4)


@pytest.mark.parametrize("n_rows", [5, 100])
def test_pca_keeps_the_distances_of_flat_data(n_rows):
    rows = RNG.normal(size=(n_rows, 2)) @ RNG.normal(size=(2, 9)) + 5
    for amount in 2, 0.9999:
        found = segment(rows, 2, pca=amount)
        assert found.feature_names == ["component 1", "component 2"]
        lengths = (np.linalg.norm(it - it[0], axis=1) for it in (rows, found.matrix))
        np.testing.assert_allclose(*lengths, atol=1e-9)


def test_a_column_is_prepared_alike_alone_and_among_many():
    rows = RNG.standard_t(2, size=(60, 40))
    rows[:, ::3] = np.exp(rows[:, ::3].clip(max=9))
    rows[::7, ::4] = np.nan
    frame = pl.DataFrame(rows)
    together = segment(frame, 1).matrix
    for place in range(0, 40, 5):
        np.testing.assert_allclose(segment(frame[:, [place]], 1).matrix[:, 0], together[:, place])


def test_values_that_a_sample_misses_still_set_the_scale():
    rare = np.zeros(1_000_000)
    rare[12_345] = 5
    found = segment(pl.DataFrame({"x": rare}), 1, numeric="x", log=False, clip=0)
    assert found.matrix.std() == pytest.approx(1)


def test_names_that_look_like_patterns_or_like_our_own_are_only_names():
    frame = pl.DataFrame({"*": X, "^a$": X**2, "rows": X**3, "{0}": [None, *X[1:]]})
    found = segment(frame, 2)
    assert found.profile().columns == ["cluster", "rows", "share", "*", "^a$", "rows_2", "{0}"]
    assert "{0} (1)" in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": ["age", "spend", "town"]}, "no column to cluster: customer_id"),
        ({"columns": "z"}, "no column 'z'"),
        ({"columns": 1.5}, "`columns` must name columns"),
        ({"include": "age", "exclude": "age"}, "also in `exclude`"),
        ({"numeric": "age", "categorical": "age"}, "only one of"),
        ({"numeric": "town"}, "'Ely'"),
        ({"scale": "robust"}, "`scale` must be one of"),
        ({"fill": "mode"}, "`fill` must be"),
        ({"fill": {"customer_id": 0}}, "not used"),
        ({"log": "town"}, "`log` needs numbers"),
        ({"clip": -1}, "`clip` must be"),
        ({"weights": {"age": 0}}, "use `exclude`"),
        ({"pca": 1.5}, "`pca` must be"),
        ({"pca": 9}, "only 5 dimensions"),
        ({"metric": "gower", "method": "average", "pca": 2}, "`pca` does not go"),
        ({"metric": "gower", "method": "average", "scale": "none"}, "`scale` does not go"),
        ({"rfm": {"who": "x"}}, "`rfm` must be"),
    ],
)
def test_an_impossible_preparation_is_refused(shoppers, options, message):
    with pytest.raises(InputError, match=message):
        segment(shoppers, **options)
