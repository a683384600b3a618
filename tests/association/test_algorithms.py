"""Every algorithm and every kind of itemset, against brute force and published counts."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shoal import Baskets, InputError, TooLargeError, association_rules, frequent_itemsets
from shoal.association.itemsets.engine import ALGORITHMS, KINDS
from tests.association.oracles import basket_lists, itemsets_of, letters, naive_itemsets, spelled

NAMED = [name for name in ALGORITHMS if name != "auto"]
min_counts = st.integers(1, 5) | st.integers(1, 150)
max_lens = st.none() | st.integers(1, 5)


def naive(baskets, min_count, kind, max_len=None):
    counts = naive_itemsets(baskets, min_count)
    absorbed = {
        subset
        for itemset, count in counts.items()
        for subset in combinations(itemset, len(itemset) - 1)
        if kind == "maximal" or (kind == "closed" and counts.get(subset) == count)
    }
    return {
        itemset: count
        for itemset, count in counts.items()
        if itemset not in absorbed and len(itemset) <= (max_len or len(itemset))
    }


def rows_of(result):
    return [(tuple(items), count) for items, count, _ in result.to_polars().iter_rows()]


def best_first(counts):
    return sorted(counts.items(), key=lambda row: (-row[1], len(row[0]), row[0]))


@pytest.fixture(scope="module")
def dense():
    onehot = np.random.default_rng(2).random((2500, 12)) < np.linspace(0.3, 1, 12)
    onehot[:, 3] |= onehot[:, 0]
    onehot[:, 5] = onehot[:, 6]
    return [np.flatnonzero(row).tolist() for row in onehot]


@pytest.mark.parametrize("algorithm", NAMED)
@settings(max_examples=60)
@given(basket_lists, min_counts, max_lens)
def test_every_kind_equals_brute_force(algorithm, baskets, min_count, max_len):
    encoded = Baskets.from_lists(baskets)
    for kind in KINDS:
        found = frequent_itemsets(
            encoded, min_count=min_count, kind=kind, algorithm=algorithm, max_len=max_len
        )
        assert itemsets_of(found) == naive(baskets, min_count, kind, max_len)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("name", "min_count"), [("shop", 3), ("dense", 110)])
def test_larger_inputs_equal_brute_force_on_any_threads(request, name, min_count, kind):
    baskets = request.getfixturevalue(name)
    expected, encoded = naive(baskets, min_count, kind), Baskets.from_lists(baskets)
    for algorithm in NAMED:
        one, three = (
            frequent_itemsets(
                encoded, min_count=min_count, kind=kind, algorithm=algorithm, n_jobs=n
            )
            for n in (1, 3)
        )
        assert itemsets_of(one) == expected, algorithm
        assert one.to_polars().equals(three.to_polars()), algorithm


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_common_items_with_thousands_of_rare_companions(kind):
    random = np.random.default_rng(4)
    common = [np.flatnonzero(row).tolist() for row in random.random((9000, 5)) < 0.8]
    baskets = [[*row, *random.integers(10, 3000, 2).tolist()] for row in common]
    # Items 5 and 6 are together only beside a rarer one, and 5 and 7 only by themselves.
    baskets += [[5, 6, 9999]] * 3 + [[5, 7]] * 3
    baskets += [[item, 10 + number % 2990] for item in (5, 6, 7) for number in range(2990)]
    baskets += [[item, 10 + number // 2, 11 + number] for item in (5, 6) for number in range(2990)]
    found = frequent_itemsets(baskets, min_count=2, kind=kind)
    assert itemsets_of(found) == naive(baskets, 2, kind)


@pytest.mark.parametrize("algorithm", NAMED)
def test_rules_do_not_depend_on_the_algorithm(shop, algorithm):
    expected, found = (
        association_rules(shop, min_count=10, min_confidence=0.3, algorithm=name).sort().to_polars()
        for name in ("auto", algorithm)
    )
    assert found.height > 0
    assert found.equals(expected)


@pytest.mark.parametrize("algorithm", NAMED)
def test_the_inputs_on_which_other_miners_go_wrong(algorithm):
    def mine(*words, **options):
        return spelled(frequent_itemsets(letters(*words), algorithm=algorithm, **options))

    assert mine("ab", "ac", "c", min_count=1, kind="maximal") == {"ab": 1, "ac": 1}
    assert len(mine("abc", "abc", min_count=2)) == 7
    assert mine("abc", "abc", min_count=2, kind="closed") == {"abc": 2}
    assert mine(*["ab"] * 7, *["c"] * 18, min_support=0.28) == {"a": 7, "b": 7, "ab": 7, "c": 18}
    assert mine("a", "b", "c", min_support=0.5) == {}
    assert mine("aab", "ab", "", min_count=2) == {"a": 2, "b": 2, "ab": 2}
    with pytest.raises(TooLargeError, match=r"`min_support`.*`max_len`.*`kind`.*`max_results`"):
        frequent_itemsets([range(40)] * 2, min_count=2, algorithm=algorithm)


@pytest.mark.parametrize("algorithm", ["auto", "charm"])
@pytest.mark.parametrize("kind", ["closed", "maximal"])
@pytest.mark.parametrize("n_items", [40, 1000])
def test_long_equal_baskets_are_one_set(algorithm, kind, n_items):
    found = frequent_itemsets([range(n_items)] * 2, min_count=2, kind=kind, algorithm=algorithm)
    assert itemsets_of(found) == {tuple(range(n_items)): 2}


def test_an_algorithm_that_must_list_everything_says_so():
    with pytest.raises(TooLargeError, match=r"`algorithm='apriori'` lists all itemsets.*'auto'"):
        frequent_itemsets([range(40)] * 2, min_count=2, kind="closed", algorithm="apriori")


def test_maximal_sets_are_found_without_visiting_the_closed_ones():
    baskets = [[item for item in range(60) if item != gap] for gap in range(60)] + [range(60)] * 2
    found = frequent_itemsets(baskets, min_count=2, kind="maximal")
    assert itemsets_of(found) == {tuple(range(60)): 2}
    with pytest.raises(TooLargeError, match=r"closed itemsets.*`max_len`.*`kind`"):
        frequent_itemsets(baskets, min_count=2, kind="closed", max_results=10_000)


@pytest.mark.parametrize(
    ("algorithm", "kind"),
    [*((name, "all") for name in NAMED), *(("auto", kind) for kind in KINDS), ("charm", "closed")],
)
@pytest.mark.parametrize("max_len", [2, None])
def test_max_results_is_inclusive(shop, algorithm, kind, max_len):
    options = {"min_count": 8, "kind": kind, "algorithm": algorithm, "max_len": max_len}
    size = len(frequent_itemsets(shop, **options))
    if algorithm != "charm" or max_len is None:
        assert len(frequent_itemsets(shop, max_results=size, **options)) == size
    with pytest.raises(TooLargeError, match=f"More than {size - 1:,} "):
        frequent_itemsets(shop, max_results=size - 1, **options)


@given(
    basket_lists,
    st.integers(1, 40),
    st.sampled_from(KINDS),
    st.sampled_from(ALGORITHMS),
    st.none() | min_counts,
    max_lens,
)
def test_top_is_the_head_of_the_whole_result(baskets, top, kind, algorithm, min_count, max_len):
    found = frequent_itemsets(
        baskets, top=top, kind=kind, algorithm=algorithm, min_count=min_count, max_len=max_len
    )
    assert rows_of(found) == best_first(naive(baskets, min_count or 1, kind, max_len))[:top]


@pytest.mark.parametrize("kind", KINDS)
def test_top_on_sparse_baskets(shop, kind):
    expected = best_first(naive(shop, 1, kind))
    for top in (1, 300, 9000):
        found = frequent_itemsets(shop, top=top, kind=kind)
        assert rows_of(found) == expected[:top]
        assert found.min_count == (1 if kind == "maximal" else expected[:top][-1][1])


@pytest.mark.parametrize("algorithm", ["auto", "apriori", "charm"])
def test_top_takes_the_shortest_of_countless_ties(algorithm):
    found = frequent_itemsets([range(40), range(40), [39]], top=43, algorithm=algorithm)
    singles = [((item,), 2) for item in range(39)]
    assert rows_of(found) == [((39,), 3), *singles, ((0, 1), 2), ((0, 2), 2), ((0, 3), 2)]


def test_top_is_held_to_max_results(shop):
    assert len(frequent_itemsets(shop, top=10, max_results=10)) == 10
    assert len(frequent_itemsets(letters("ab"), top=10**12)) == 3
    with pytest.raises(TooLargeError, match="More than 10 itemsets"):
        frequent_itemsets(shop, top=11, max_results=10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "open"}, "`kind` must be one of all, closed, maximal"),
        ({"algorithm": "job"}, "`algorithm` must be one of auto, apriori"),
        ({"top": 0}, "`top`"),
        ({"top": 2.5}, "`top`"),
    ],
)
def test_a_bad_choice_is_named(options, message):
    with pytest.raises(InputError, match=message):
        frequent_itemsets(letters("ab"), min_count=1, **options)


@pytest.mark.parametrize(
    ("file", "threshold", "closed", "maximal"),
    [
        ("chess.dat.gz", {"min_count": 1598}, 369_450, 11_463),
        ("mushroom.dat.gz", {"min_count": 407}, 12_843, 1_442),
        ("connect.dat.gz", {"min_count": 54046}, 15_107, 673),
        ("retail.dat.gz", {"min_count": 9}, 189_077, 75_200),
        ("T10I4D100K.dat.gz", {"min_count": 20}, 107_822, 50_258),
    ],
)
def test_published_closed_and_maximal_counts(data, file, threshold, closed, maximal):
    baskets = Baskets.read(data / "baskets" / file)
    assert len(frequent_itemsets(baskets, kind="closed", **threshold)) == closed
    assert len(frequent_itemsets(baskets, kind="maximal", **threshold)) == maximal


@pytest.mark.parametrize("algorithm", NAMED)
def test_published_counts_by_every_algorithm(data, groceries, algorithm):
    def size(baskets, share, kind):
        return len(frequent_itemsets(baskets, min_support=share, kind=kind, algorithm=algorithm))

    assert [size(groceries, 0.001, kind) for kind in KINDS] == [13_492, 13_464, 7_794]
    chess = Baskets.read(data / "baskets/chess.dat.gz")
    assert [size(chess, 0.9, "all"), size(chess, 0.9, "maximal")] == [622, 34]
    assert size(chess, 0.8, "all") == 8_227


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_a_result_that_only_starts_off_fast_is_not_refused(dense, kind):
    baskets = dense + [[item] for item in range(100, 400)] * 20
    expected = naive(baskets, 20, kind)
    found = frequent_itemsets(baskets, min_count=20, kind=kind, max_results=len(expected), n_jobs=1)
    assert itemsets_of(found) == expected
