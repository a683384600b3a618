import datetime
import json
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from shoal import InputError, ShoalWarning, TooLargeError, load, segment

# This file is never rewritten. Each new version of the format gets one of its own.
FIRST_VERSION = Path(__file__).with_name("model_v1.json")
EVERY_KIND = pl.DataFrame(
    {
        "spend": [10.0, None, 900, 4000],
        "day": [datetime.date(2024, 1, day) for day in (1, 2, 30, 31)],
        "town": ["Ely", "ELY", "York", "Oban"],
        "tier": [1, 1, 2, None],
        "note": ["red apple", "an apple", "fast car", None],
        "place": [[0.0, 1], [0, 1], [1, 0], [1, 0]],
    }
)

pytestmark = pytest.mark.filterwarnings("ignore:.*[gG]aps:shoal.ShoalWarning")


@pytest.fixture
def reloaded(tmp_path):
    def run(found):
        found.save(tmp_path / "model.json", save_rows=True)
        return load(tmp_path / "model.json")

    return run


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pca": 2, "log": "spend", "weights": {"town": 3}},
        {"metric": "cosine"},
        {"metric": "manhattan", "fill": {"town": "?"}},
        {"method": "fuzzy"},
        {"method": "medoids"},
        {"method": "medoids", "metric": "gower"},
        {"method": "medoids", "metric": "hamming"},
    ],
    ids=str,
)
def test_the_training_rows_get_their_own_labels_back(shoppers, reloaded, options):
    found = segment(shoppers, 7, **options)
    model = reloaded(found)
    assert model.agreement == 1
    assert model.profile().equals(found.profile())
    assert model.apply(shoppers).to_polars().equals(found.to_polars())
    few = shoppers[65:75].select("town", "spend", AGE="age")
    assert model.assign(few).tolist() == found.labels[65:75].tolist()


@pytest.mark.parametrize(("method", "metric"), [("ward", "euclidean"), ("average", "gower")])
def test_a_hierarchy_is_a_few_centres_whose_agreement_is_known(reloaded, method, metric):
    rows = np.random.default_rng(0).normal(size=(400, 3))
    found = segment(rows, 4, method, metric=metric)
    model = reloaded(found)
    assert 4 < len(model.centres) <= 48
    assert 0.85 < model.agreement == np.mean(model.assign(rows) == found.labels) < 1


def test_what_no_centres_can_stand_for_is_refused(shoppers, tmp_path):
    with pytest.raises(InputError, match="Single linkage makes chains"):
        segment(shoppers, 3, "single").save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_model_holds_no_row_and_no_word_of_a_single_document(shoppers, documents, tmp_path):
    frame = shoppers[:40].with_columns(note=pl.Series([f"{documents[0]} secret", *documents[1:]]))
    found = segment(frame, 2, "ward", text="note", include=["age", "spend"])
    found.save(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text()
    assert "secret" not in text
    assert "C17" not in text
    for centre in json.loads(text)["centres"]:
        assert not np.isclose(found.matrix, centre).all(axis=1).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 3}, "give away 1 row"),
        ({"k": 3, "method": "ward"}, "give away 1 row"),
        ({"k": 1, "method": "medoids"}, "would hold real rows"),
        ({"k": 1, "method": "average", "metric": "gower"}, "would hold real rows"),
    ],
    ids=str,
)
def test_a_file_holds_a_row_only_if_that_is_asked_for(tmp_path, options, message):
    found, path = segment([[0.0], [1], [50], [51], [987]], **options), tmp_path / "model.json"
    for source in found, found.model:
        with pytest.raises(InputError, match=message):
            source.save(path)
    assert not path.exists()
    found.save(path, save_rows=True)
    assert load(path).assign([[987]]) == found.assign([[987]]) == found.k - 1


def test_a_model_past_the_limit_is_neither_read_nor_written(tmp_path):
    with (path := tmp_path / "model.json").open("wb") as file:
        file.write(b"{")
        file.truncate(700_000_000)
    with pytest.raises(TooLargeError, match="limit for a model is 600 MB"):
        load(path)
    vast = replace(load(FIRST_VERSION), centres=np.broadcast_to(0.0, (5_000, 5_000)))
    with pytest.raises(TooLargeError, match="limit for a file is 20,000,000"):
        vast.save(path)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_gets_the_same_labels_with_or_without_a_gap_in_it(dtype):
    found = segment(np.array([[0, 0], [1, 1], [2, 1], [8, 9], [9, 9]], dtype), 2)
    assert found.assign(np.array([[7, 7], [1, 2]], dtype)).tolist() == [1, 0]
    assert found.assign(np.array([[7, 7], [1, np.nan]], dtype)).tolist() == [1, 0]


def test_an_array_is_assigned_by_its_columns_in_the_order_that_was_asked_for():
    rows = np.array([[0.0, 9], [1, 9], [0, 8], [9, 0], [9, 1]])
    found = segment(rows, 2, columns=["column_2", "column_1"])
    assert found.assign(rows).tolist() == found.labels.tolist() == [0, 0, 0, 1, 1]


def test_new_documents_and_categories_are_placed_by_what_is_known(shoppers, documents, reloaded):
    model = reloaded(segment(shoppers, 3))
    new = pl.DataFrame({"age": [61, 24], "spend": [900, 5100], "town": ["Oban", " YORK"]})
    with pytest.warns(ShoalWarning, match=r"Unknown categories, in town \(1\)"):
        assert model.assign(new).tolist() == [1, 2]

    found = segment(pl.DataFrame({"body": documents}), 2, text="body")
    new = pl.DataFrame({"body": ["НАЛОГ на слонов", "नई मछली"]})
    assert reloaded(found).assign(new).tolist() == found.labels[1::-1].tolist()


def test_new_rows_must_have_the_model_s_columns(shoppers):
    with pytest.raises(InputError, match="no column 'age'"):
        segment(shoppers, 3).assign(shoppers.drop("age"))
    with pytest.raises(InputError, match="has 3 columns, but the model was made from 2"):
        segment(np.eye(2), 2).assign(np.eye(3))
    assert segment(shoppers, 3, exclude="town").assign([[60, 1000]]).tolist() == [1]


def test_saving_never_replaces_the_input(shoppers, tmp_path):
    shoppers.write_csv(path := tmp_path / "in.csv")
    with pytest.raises(InputError, match="would replace the input"):
        segment(path, 3).save(path)


@pytest.mark.filterwarnings("ignore::shoal.ShoalWarning")
def test_the_first_version_still_opens(tmp_path):
    model = load(FIRST_VERSION)
    found = model.apply(EVERY_KIND)
    assert found.labels.tolist() == [0, 0, 1, 1]
    assert found.membership[:, 0] == pytest.approx(
        [0.927756, 0.992528, 0.000563, 0.003967], abs=1e-6
    )
    model.save(tmp_path / "again.json")
    assert load(tmp_path / "again.json").profile().equals(model.profile())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:-40], "not a whole Shoal model"),
        (lambda text: "x,y\n1,2\n", "not a whole Shoal model"),
        (lambda text: '{"a":' * 100_000, "not a whole Shoal model"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2.*Upgrade"),
        (lambda text: text.replace('"knee"', '"elbow"'), r"columns\[0\].knee is missing"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, change, message):
    (tmp_path / "model.json").write_text(change(FIRST_VERSION.read_text()))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "model.json")


def test_a_model_of_customers_keeps_the_columns_that_were_recognised(tmp_path):
    rng = np.random.default_rng(0)
    lines = pl.DataFrame(
        {
            "customer": rng.integers(40, size=300).astype(str),
            "date": np.datetime64("2024-01-01") + rng.integers(200, size=300),
            "amount": rng.integers(1, 99, size=300),
        }
    )
    with warnings.catch_warnings(action="ignore"):
        found = segment(lines, 2, rfm=True)
    found.save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.rfm == {"customer": "customer", "date": "date", "amount": "amount"}
    assert (model.assign(lines) == found.labels).all()
