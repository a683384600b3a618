"""What is particular to each of the classic algorithms."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoal import InputError, SupportTrie, TooLargeError, frequent_itemsets
from shoal.association.itemsets import ais, rarm, setm
from shoal.association.itemsets.levelwise import LevelCounted
from shoal.association.rows import MISSING
from shoal.compute.observer import observing
from tests.association.oracles import basket_lists, itemsets_of, letters, naive_itemsets

# The example of Agrawal and Srikant (1994), with 1 to 5 as a to e.
PAPER = letters("acd", "bce", "abce", "be")


def levels_reported(baskets, algorithm, min_count):
    events = []
    with observing(events.append):
        frequent_itemsets(baskets, min_count=min_count, algorithm=algorithm)
    return [event for event in events if isinstance(event, LevelCounted)]


def word(codes):
    return "".join("abcde"[code] for code in codes)


def counted(event):
    return dict(zip(map(word, event.candidates.sets), event.candidates.counts, strict=True))


def test_apriori_counts_the_candidates_of_the_paper():
    assert list(map(counted, levels_reported(PAPER, "apriori", 2))) == [
        {"a": 2, "b": 3, "c": 3, "d": 1, "e": 3},
        {"ab": 1, "ac": 2, "ae": 1, "bc": 2, "be": 3, "ce": 2},
        {"bce": 2},
    ]


def test_apriori_says_what_it_pruned_and_why():
    triples = levels_reported(letters("ab", "ac", "b", "b", "c", "c"), "apriori", 1)[-1]
    assert (triples.n_candidates, triples.n_pruned, triples.n_frequent) == (1, 1, 0)
    assert counted(triples) == {"abc": -1}
    assert word(triples.candidates.spare) == "a"


@pytest.mark.parametrize("algorithm", ["ais", "setm"])
def test_ais_and_setm_count_the_extensions_that_occur(algorithm):
    baskets = letters("abc", "ac", "ab", "b", "b", "b", "c", "c", "c", "d", "d")
    _, pairs, triples = levels_reported(baskets, algorithm, 2)
    assert counted(pairs) == {"ab": 2, "ac": 2, "bc": 1}
    assert counted(triples) == {"abc": 1}
    assert triples.candidates.spare.tolist() == [MISSING]


@pytest.mark.parametrize("algorithm", ["apriori", "ais", "setm", "rarm", "partition"])
def test_large_levels_are_reported_in_numbers(shop, algorithm):
    events = levels_reported(shop, algorithm, 2)
    sizes = np.bincount(list(map(len, naive_itemsets(shop, 2))))[1:].tolist()
    assert [event.n_frequent for event in events if event.n_frequent] == sizes
    assert all(event.n_candidates - event.n_pruned >= event.n_frequent for event in events)
    assert events[2].candidates is None


@pytest.mark.parametrize(("module", "limit"), [(ais, "MOST_COUNTERS"), (setm, "MOST_ROWS")])
def test_ais_and_setm_refuse_to_outgrow_their_limits(shop, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 5000)
    with pytest.raises(TooLargeError, match=r"more than 5,000 .*`algorithm='auto'`.*`max_len`"):
        frequent_itemsets(shop, min_count=3, algorithm=module.__name__.split(".")[-1])


def test_setm_joins_in_batches_of_whole_itemsets(shop, monkeypatch):
    monkeypatch.setattr(setm, "_ROWS_PER_BATCH", 100)
    found = frequent_itemsets(shop, min_count=10, algorithm="setm")
    assert itemsets_of(found) == naive_itemsets(shop, 10)


def test_partition_uses_fewer_parts_if_one_has_too_much_of_its_own():
    baskets = [range(40)] * 99 + [[0]] * 900
    found = frequent_itemsets(baskets, min_count=100, algorithm="partition")
    assert itemsets_of(found) == {(0,): 999}


@given(st.lists(basket_lists, max_size=3), st.integers(1, 80))
def test_a_trie_that_was_added_to_equals_brute_force(batches, min_count):
    trie, seen = SupportTrie(), []
    for batch in batches:
        seen += batch
        found = frequent_itemsets(trie.add(batch), min_count=min_count)
        assert itemsets_of(found) == naive_itemsets(seen, min_count)
    assert len(trie) == len(seen)


def test_a_trie_gives_items_and_pairs_at_any_threshold_with_no_scan(shop, monkeypatch):
    trie = SupportTrie(shop[:5000]).add(shop[5000:])
    monkeypatch.delattr(rarm, "build_database")
    for min_count in (1, 30):
        found = frequent_itemsets(trie, min_count=min_count, max_len=2)
        assert itemsets_of(found) == naive_itemsets(shop, min_count, 2)


def test_a_trie_takes_new_text_and_wider_integers():
    found = frequent_itemsets(SupportTrie(letters("bd")).add(letters("abd", "c")), top=3)
    assert itemsets_of(found) == {("b",): 2, ("d",): 2, ("b", "d"): 2}
    found = frequent_itemsets(SupportTrie([[1, 2]]).add([[2, 2**40]]), min_count=1, kind="maximal")
    assert itemsets_of(found) == {(1, 2): 1, (2, 2**40): 1}
    assert found.to_polars()["itemset"].dtype == pl.List(pl.Int64)


def test_a_trie_is_unchanged_by_baskets_that_it_refuses(monkeypatch):
    trie = SupportTrie(letters("abc"))
    monkeypatch.setattr(rarm, "MOST_PAIRS", 4)
    with pytest.raises(InputError, match="all text or all integers"):
        trie.add([[1]])
    for words in (["def"], ["defg"]):
        with pytest.raises(TooLargeError, match="every pair"):
            trie.add(letters(*words))
    assert repr(trie) == "<SupportTrie: 1 basket, 3 items, 3 pairs>"
