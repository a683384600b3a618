"""Whatever is done to a model's file, it gives an error of ours or a model that works."""

import json
import random
import warnings
from contextlib import suppress
from copy import deepcopy

import numpy as np
import polars as pl
import pytest

from shoal import ShoalError, load, segment
from shoal.distance.objects import METRIC_NAMES
from shoal.workflows.segments.methods import METHODS

DAYS = np.datetime64("2024-01-01") + np.array([0, 1, 2, 29, 30, 31])
ROWS = pl.DataFrame(
    {
        "spend": [10.0, None, 12, 900, 4000, 800],
        "day": DAYS,
        "town": ["Ely", "Ely", None, "York", "Oban", "York"],
        "member": [True, True, True, False, False, None],
        "note": ["red apple", "an apple", "red", "fast car", "car", "fast"],
        "place": [[0.0, 1]] * 3 + [[1.0, 0]] * 3,
    }
)
PLAIN = {"columns": ["spend", "day", "town", "member"]}
KINDS = {
    "every column": (ROWS, {"columns": ROWS.columns, "text": "note", "log": "spend"}),
    "codes": (pl.DataFrame({"tier": [1, 2] * 15, "x": np.tile([0.5, 9], 15)}), {}),
    "fuzzy components": (ROWS, {**PLAIN, "method": "fuzzy", "pca": 2, "missing": "none"}),
    "cosine": (ROWS, {"columns": "place", "metric": "cosine"}),
    "gower": (ROWS, {**PLAIN, "method": "medoids", "metric": "gower", "fill": {"town": "?"}}),
    "jaccard": (ROWS, {"columns": ["town", "member"], "method": "medoids", "metric": "jaccard"}),
    "hierarchy of an array": (np.array([[0.0, 1], [1, 1], [8, 9], [9, 9]]), {"method": "ward"}),
    "customers": (
        pl.DataFrame({"customer": list("abcdef"), "date": DAYS, "amount": [1, 2, 3, 7, 8, 9]}),
        {"rfm": True},
    ),
}
GONE = object()
WRONG = [GONE, None, "x", "\ud800", -1, 0, 1, 3, 1e-199, 1e149, 1e199, 10**400, float("nan")]
WRONG += [[], {}, [[1]], True, 2**31 - 1]
WORDS = {"method": METHODS, "metric": METRIC_NAMES, "name": ["", "*", "cluster", *ROWS.columns]}
WORDS["kind"] = ["number", "date", "flag", "category", "code", "text", "vector"]


def places(value, rng):
    """Yield the holder and key of every field, and of one item in every list of plain values."""
    keys = value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    if isinstance(value, list) and value and not isinstance(value[0], dict):
        keys = [rng.choice(keys)]
    for key in keys:
        yield value, key
        yield from places(value[key], rng)


def damage(holder, key, rng):
    old = holder[key]
    likely = [old[:-1], old * 2, old[::-1]] if isinstance(old, list) else list(WORDS.get(key, ()))
    new = rng.choice(likely if likely and rng.random() < 0.6 else WRONG)
    if new is GONE:
        del holder[key]
    else:
        holder[key] = deepcopy(new)


def works(path, rows):
    with suppress(ShoalError):
        model = load(path)
        assert model.profile().height == model.k
        assert repr(model)
        model.save(path, save_rows=True)
        labels = model.assign(rows)
        assert model.apply(rows).to_polars()["cluster"].to_list() == labels.tolist()
        assert model.shares(labels)["rows"].sum() == len(labels)
        return True
    return False


def whole_model(kind, path):
    rows, options = KINDS[kind]
    segment(rows, 2, **options).save(path, save_rows=True)
    assert works(path, rows)
    return path.read_text(), rows


@pytest.mark.parametrize("kind", KINDS)
def test_each_field_of_each_kind_of_model_may_be_damaged(tmp_path, kind):
    path, rng, outcomes = tmp_path / "model.json", random.Random(0), []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=UserWarning)
        text, rows = whole_model(kind, path)
        for number in 2 * list(range(len(list(places(json.loads(text), rng))))):
            document = json.loads(text)
            damage(*list(places(document, rng))[number], rng)
            path.write_text(json.dumps(document))
            outcomes.append(works(path, rows))
    assert 0 < np.mean(outcomes) < 0.5
