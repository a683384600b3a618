from functools import partial

import numpy as np
import polars as pl
import pytest

from shoal import (
    Baskets,
    InputError,
    Recommender,
    association_rules,
    discover_rules,
    frequent_itemsets,
    negative_rules,
)
from shoal.association import numbering
from shoal.association.rows import MISSING
from shoal.association.vocabulary import MOST_IN_AN_ENUM, encode_column

KINDS = {
    "integers": lambda numbers: numbers,
    "small integers": lambda numbers: (numbers % 100).cast(pl.Int8),
    "floats": lambda numbers: numbers / 4,
    "text": lambda numbers: numbers.cast(pl.String),
    "categories": lambda numbers: numbers.cast(pl.String).cast(pl.Categorical),
    "dates": lambda numbers: numbers.cast(pl.Date),
}


def assert_encoded(column):
    codes, vocabulary = encode_column(column)
    values = column.to_list()
    labels = sorted(set(values) - {None})
    places = {label: place for place, label in enumerate(labels)}
    assert vocabulary.labels.to_list() == labels
    assert codes.tolist() == [places.get(value, MISSING) for value in values]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("spread", [5, 700])
def test_a_code_is_the_place_among_the_sorted_values(kind, has_gaps, spread, monkeypatch):
    monkeypatch.setattr(numbering, "_FEW_VALUES", 50)
    numbers = pl.Series(np.random.default_rng(0).integers(-spread, spread, 2000))
    assert_encoded(KINDS[kind](numbers.scatter([3, 70], None) if has_gaps else numbers))


def test_values_with_one_hash_stay_apart(monkeypatch):
    real = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda own, seed: real(own) % (2**62 if seed else 7))
    assert_encoded(pl.Series(list(map(str, range(900))) * 2))


@pytest.mark.parametrize("n_items", [255, 256, MOST_IN_AN_ENUM, MOST_IN_AN_ENUM + 1])
def test_the_last_of_many_names_comes_back(n_items):
    names = [f"{number:05}" for number in range(n_items)]
    baskets = [[name] for name in names] + [names[-2:]] * 2
    rules = association_rules(baskets, min_count=2).to_polars()
    assert sorted(rules["antecedent"].to_list()) == [[name] for name in names[-2:]]
    assert rules["antecedent"].dtype.inner == (pl.Enum if n_items <= MOST_IN_AN_ENUM else pl.String)


@pytest.mark.parametrize("large", [5, 2**40])
def test_negative_items_come_first(large):
    found = frequent_itemsets([[large, -3, 0]], min_count=1, kind="closed")
    assert [row["itemset"] for row in found] == [[-3, 0, large]]


def test_a_cart_may_have_narrower_integers_than_the_baskets():
    recommender = Recommender().fit([[1, 2**40], [2, 3]])
    assert [row["item"] for row in recommender.recommend([1])] == [2**40]


@pytest.mark.parametrize("slip", ["xeapot 1234", "teapot 123y4", "TEAPOT 1234"])
def test_a_slip_is_traced_among_many_items(slip):
    baskets = Baskets.from_lists([[f"cup {n}"] for n in range(3000)] + [["teapot 1234"]])
    with pytest.raises(InputError, match="Did you mean 'teapot 1234'"):
        baskets.without(slip)


@pytest.mark.parametrize("kind", KINDS)
def test_chunks_and_slices_do_not_show_in_the_codes(kind):
    numbers = pl.Series(np.random.default_rng(0).integers(-700, 700, 3000))
    column = KINDS[kind](numbers.scatter([9, 70, 2999], None))
    assert_encoded(pl.concat([column[1003:2001], column[5:777], column[2001:]], rechunk=False))


@pytest.mark.parametrize("n_named", [3, 40])
@pytest.mark.parametrize("spell", [int, "{}".format, lambda number: chr(number * 1400)])
def test_few_and_many_named_items_are_found(n_named, spell):
    numbers = [number for number in range(1, 100, 2) if number not in (39, 41)]
    baskets = Baskets.from_lists([list(map(spell, numbers))])
    named = list(map(spell, numbers[-n_named:]))
    left = baskets.without(named).vocabulary.labels.to_list()
    assert left == sorted(map(spell, numbers[:-n_named]))
    for absent in 0, 50, 100:
        with pytest.raises(InputError, match="in no basket"):
            baskets.without([*named, spell(absent)])


@pytest.mark.parametrize(
    "miner",
    [
        partial(frequent_itemsets, top=9),
        partial(association_rules, min_count=9),
        negative_rules,
        discover_rules,
    ],
)
def test_plain_text_gives_what_an_enum_does(miner, monkeypatch, tmp_path):
    baskets = [["tea", "Éclair"], ["Zest", "10", "9"], ["jam", "a b"]] * 60

    def outputs(dtype):
        found = miner(baskets)
        column = found.to_polars().select(pl.selectors.list()).to_series()
        assert len(column)
        assert column.dtype.inner == dtype
        found.save(tmp_path / "found.csv")
        saved, held = (tmp_path / "found.csv").read_bytes(), found.to_pandas()[column.name].tolist()
        return repr(found), list(found.sort(column.name)), saved, held

    as_enum = outputs(pl.Enum)
    monkeypatch.setattr("shoal.association.vocabulary.MOST_IN_AN_ENUM", 0)
    assert outputs(pl.String) == as_enum
