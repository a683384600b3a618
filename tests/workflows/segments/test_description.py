import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import shoal
from shoal import InputError, segment
from shoal.workflows.segments import narration
from shoal.workflows.segments.figures import figures, share


def test_the_profile_is_of_the_known_values_in_their_own_units(shoppers):
    found = segment(shoppers, 3)
    groups = found.to_polars().group_by("cluster")
    means = groups.agg(pl.col("age", "spend").mean()).sort("cluster")
    np.testing.assert_allclose(found.profile().select(means.columns), means)
    assert found.profile().select("rows", "town").rows() == [
        (60, "Ely"),
        (40, "Bath"),
        (20, "York"),
    ]


def test_a_portrait_has_what_sets_a_segment_apart_and_a_central_whole_row(shoppers):
    found = segment(shoppers, 3)
    spend, town, age = sorted(found.portraits[2].traits, key=lambda trait: trait.column == "age")
    assert {spend.column, town.column} == {"spend", "town"}
    assert age.strength < 0 < min(spend.strength, town.strength)
    for portrait in found.portraits:
        rows = found.matrix[found.labels == portrait.number]
        distances = np.linalg.norm(found.matrix - rows.mean(axis=0), axis=1)
        distances[[3, 70]] = np.inf
        assert portrait.typical_row == distances.argmin()
        assert (portrait.typical_name, *portrait.typical.values()) == shoppers.row(
            distances.argmin()
        )


def test_the_summary_gives_the_finding_each_segment_and_the_notes(shoppers):
    found = segment(shoppers)
    text = repr(found)
    assert text.startswith("3 segments in 120 rows of the table, by k-means on 3 columns.\nk = 3, ")
    assert "Segment 2: 20 rows (17%)" in text
    assert "town is York (100% vs 17%)" in text
    assert f"{found.rules()['rule'][0]}: 100% of these, 100% of the segment" in text
    assert "Set aside customer_id (identifier)." in text


def test_groups_of_clusters_are_the_first_runner_up():
    centres = np.repeat([0, 30, 60, 2000, 2030], 30)
    choice = segment((centres + np.random.default_rng(0).normal(size=150))[:, None]).choice
    assert (choice.k, narration.runners_up(choice)[0]) == (5, 2)


@pytest.mark.parametrize("shape", [(300, 1), (400, 2), (300, 8)])
@pytest.mark.parametrize("draw", ["uniform", "normal"])
def test_rows_with_no_groups_are_called_weak(shape, draw):
    rows = getattr(np.random.default_rng(0), draw)(size=shape)
    assert "weak" in segment(rows, 3).cautions[0]


def test_arbitrary_cuts_are_called_unstable():
    found = segment(np.random.default_rng(0).normal(size=(300, 8)), 6)
    assert found.stability < 0.6
    assert "unstable" in found.cautions[1]


def test_a_tiny_segment_is_flagged():
    rows = (
        np.random.default_rng(0).normal(size=(200, 2))
        + np.repeat([0, 20, 900], [100, 98, 2])[:, None]
    )
    found = segment(rows, 3)
    assert [portrait.tiny for portrait in found.portraits] == [False, False, True]
    assert found.cautions == ["Segment 2 is tiny (2 rows), and may be only outliers."]


def test_documents_in_any_script_get_their_words_and_a_typical_one(documents):
    frame = pl.DataFrame({"body": documents, "likes": range(40)})
    found = segment(frame, 2, text="body")
    assert adjusted_rand_score([0, 1] * 20, found.labels) == 1
    animals = found.portraits[found.labels[0]]
    assert set(animals.words) == {"बिल्ली", "कुत्ता", "चिड़िया", "मछली", "घोड़ा"}
    assert animals.document in documents[::2]
    assert "likes (beside the text)" in repr(found)


def test_a_table_of_nothing_but_documents_needs_no_flag(documents):
    assert segment(pl.DataFrame({"body": documents}), 2).portraits[0].words


def test_the_text_beside_an_embedding_describes_its_segments(documents):
    vectors = np.random.default_rng(0).normal(size=(40, 3)) + np.tile([[0], [9]], (20, 1))
    found = segment(pl.DataFrame({"body": documents, "embedding": vectors}), 2)
    np.testing.assert_array_equal(found.matrix, vectors)
    assert "рынок" in found.portraits[found.labels[1]].words
    assert found.portraits[found.labels[1]].document in documents[1::2]
    unlike = [" ".join(f"w{row}x{n}" for n in range(5)) for row in range(40)]
    assert segment(pl.DataFrame({"body": unlike, "embedding": vectors}), 2).portraits[0].words == []


def test_texts_with_nothing_in_common_are_refused():
    with pytest.raises(InputError, match="a word in common"):
        segment(pl.DataFrame({"body": ["one", "two", None]}), 2, text="body")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1234.4, 5], ["1,234", "5"]),
        ([0.9966, 0.9982, None], ["0.9966", "0.9982", ""]),
        ([0, -0.0], ["0", "0"]),
        ([1e-9, 2e-9], ["1e-09", "2e-09"]),
    ],
)
def test_figures_tell_the_segments_apart(values, expected):
    assert figures(values) == expected


@pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
def test_public_tables_get_their_known_segments(data):
    tables = data / "tables"
    for name in "penguins.csv", "penguins_raw.csv":
        species = shoal.read_table(tables / name, columns=["species"])["species"]
        found = segment(tables / name, exclude="species")
        assert adjusted_rand_score(species, found.labels) >= 0.9
    # The passengers are only categories, and 3 and 4 are all but tied.
    for name, ks in ("wholesale.csv", [3]), ("titanic.csv", [3, 4]), ("Mall_Customers.csv", [6]):
        found = segment(tables / name)
        assert found.k in ks
        assert not found.cautions


def test_only_all_is_a_hundred_percent_and_only_none_is_zero():
    assert list(map(share, [1, 0.999, 0.001, 0])) == ["100%", "99%", "<1%", "0%"]
