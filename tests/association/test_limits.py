"""Sizes that are refused, and quickly."""

import numpy as np
import pytest

from shoal import (
    Baskets,
    InputError,
    Recommender,
    TooLargeError,
    association_rules,
    frequent_itemsets,
)
from shoal.association import collection, thresholds
from shoal.association.itemsets import eclat, fptree
from shoal.association.rows import LONGEST_BASKET
from tests.association.oracles import letters

BASKETS = letters("abc", "abc", "ab")


def test_a_basket_too_long_to_pair_up_is_refused_only_where_its_items_are_paired():
    baskets = Baskets.from_lists([list(range(LONGEST_BASKET + 1)), [1, 2]])
    assert len(frequent_itemsets(baskets, min_count=2)) == 3
    with pytest.raises(TooLargeError, match="A basket has 100,001 items"):
        frequent_itemsets(baskets, min_count=1, kind="closed")
    with pytest.raises(TooLargeError, match="A basket has 100,001 items"):
        Recommender().fit(baskets)


def test_too_many_baskets(monkeypatch):
    monkeypatch.setattr(collection, "MOST_BASKETS", 2)
    with pytest.raises(TooLargeError, match="There are 3 baskets"):
        Baskets.from_lists(BASKETS)


def test_too_many_nodes(monkeypatch):
    monkeypatch.setattr(fptree, "MOST_NODES", 3)
    with pytest.raises(TooLargeError, match="more than 3 nodes"):
        frequent_itemsets(BASKETS, min_count=1, algorithm="fpgrowth")


@pytest.mark.parametrize(("miner", "most"), [(frequent_itemsets, 11), (association_rules, 20)])
def test_a_result_with_too_many_items_in_its_lists(monkeypatch, miner, most):
    monkeypatch.setattr(thresholds, "MOST_CELLS", most)
    with pytest.raises(TooLargeError, match=f"would list .* the limit is {most}"):
        miner(BASKETS, min_count=1)


def test_a_result_that_memory_cannot_hold(monkeypatch):
    monkeypatch.setattr("shoal.compute.memory.free_memory", lambda: 10**8)
    with pytest.raises(TooLargeError, match=r"The result needs .* of memory"):
        frequent_itemsets([list(range(23))], min_count=1)


def test_the_longest_baskets_alone_can_show_that_closed_sets_are_too_many(monkeypatch):
    rows = np.random.default_rng(0).random((600, 130)) < np.repeat([0.7, 0.01], 300)[:, None]
    searched, search = [], eclat.new_search
    monkeypatch.setattr(
        eclat, "new_search", lambda job, items: searched.append(job.n_baskets) or search(job, items)
    )
    with pytest.raises(TooLargeError, match="More than 2,000,000 closed"):
        frequent_itemsets(
            Baskets.from_onehot(rows), min_count=40, kind="closed", max_results=2e6, n_jobs=1
        )
    assert searched == [600, 256]


@pytest.mark.parametrize("kind", ["closed", "maximal"])
@pytest.mark.parametrize("seed", range(6))
def test_a_trial_on_less_data_never_refuses_a_result_that_just_fits(monkeypatch, kind, seed):
    random = np.random.default_rng(seed)
    baskets = Baskets.from_onehot(random.random((40, 14)) < random.uniform(0.2, 0.7, (40, 1)))
    request = {"min_count": 2 + seed, "kind": kind}
    whole = frequent_itemsets(baskets, **request)
    run_search, trials = eclat.run_search, []

    def alarmed(job, search, keep, wary=False):
        if wary:
            raise eclat.TooFastError
        trials.append(not keep)
        return run_search(job, search, keep)

    monkeypatch.setattr(eclat, "run_search", alarmed)
    monkeypatch.setattr(eclat, "_FEWEST_ITEMS", 7)
    monkeypatch.setattr(eclat, "_FEWEST_BASKETS", 30)
    assert list(frequent_itemsets(baskets, max_results=len(whole), **request)) == list(whole)
    assert any(trials)
    with pytest.raises(TooLargeError):
        frequent_itemsets(baskets, max_results=len(whole) - 1, **request)


@pytest.mark.parametrize("rows", [[3], [0.5], "a", [True]])
def test_take_refuses_what_is_no_place(rows):
    with pytest.raises(InputError, match="places among 3 baskets"):
        Baskets.from_lists(BASKETS).take(rows)
