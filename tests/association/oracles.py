"""Slow and plainly right miners, and what the tests need to compare results with them."""

import tracemalloc
from collections import Counter
from contextlib import contextmanager
from fractions import Fraction
from itertools import combinations

from hypothesis import strategies as st

# Repeating baskets gives the engine weights to merge, and bit sets of several words.
basket_lists = st.lists(
    st.tuples(st.lists(st.integers(-2, 6), max_size=9), st.sampled_from([1, 1, 1, 2, 3, 70])),
    max_size=14,
).map(lambda kinds: [basket for basket, times in kinds for _ in range(times)])


def subsets(items, longest=None):
    for length in range(1, min(len(items), longest or len(items)) + 1):
        yield from combinations(items, length)


def naive_itemsets(baskets, min_count, max_len=None):
    counts = Counter()
    for basket, times in Counter(tuple(sorted(set(basket))) for basket in baskets).items():
        for itemset in subsets(basket, max_len):
            counts[itemset] += times
    return {itemset: count for itemset, count in counts.items() if count >= min_count}


def naive_rules(baskets, min_count, min_confidence, min_lift=0, max_len=None, max_consequent=None):
    """Map each rule to its count, support, confidence, lift and leverage, from exact fractions."""
    counts = naive_itemsets(baskets, min_count, max_len)
    support = {itemset: Fraction(count, len(baskets)) for itemset, count in counts.items()}
    rules = {}
    for itemset, both in support.items():
        for consequent in subsets(itemset, max_consequent):
            antecedent = tuple(item for item in itemset if item not in consequent)
            if not antecedent:
                continue
            confidence = both / support[antecedent]
            lift = confidence / support[consequent]
            if confidence >= min_confidence and lift >= min_lift:
                leverage = both - support[antecedent] * support[consequent]
                measures = map(float, (both, confidence, lift, leverage))
                rules[antecedent, consequent] = (counts[itemset], *measures)
    return rules


def holding(baskets, items):
    """Return the numbers of the baskets that hold all of `items`."""
    return {number for number, basket in enumerate(baskets) if set(items) <= set(basket)}


def obeys(left, right, limits):
    """Say whether a rule is within `limits`, which are arguments of `association_rules`."""
    for name, side in (("antecedent", set(left)), ("consequent", set(right))):
        required = set(limits.get(f"{name}_has", ()))
        allowed = set(limits.get(name, side)) | required
        if not required <= side <= allowed or len(side) > limits.get(f"max_{name}", len(side)):
            return False
    length = len(left) + len(right)
    fits = limits.get("min_len", 2) <= length <= limits.get("max_len", length)
    return fits and not {*left, *right} & set(limits.get("ignore_items", ()))


@st.composite
def limited_baskets(draw):
    """Draw baskets, and limits on the items and lengths of their rules that do not contradict."""
    baskets = draw(basket_lists.filter(any))
    items = draw(st.permutations(sorted({item for basket in baskets for item in basket})))
    limits = {}
    for name in ("antecedent_has", "consequent_has", "ignore_items"):
        taken = draw(st.sampled_from([0, 0, 0, 1, 2]))
        if taken and len(items) > taken:
            limits[name], items = items[:taken], items[taken:]
    needed = 0
    for name in ("antecedent", "consequent"):
        fewest = max(len(limits.get(f"{name}_has", ())), 1)
        needed += fewest
        if draw(st.booleans()):
            limits[name] = draw(st.permutations(items))[: draw(st.integers(1, 7))]
        if draw(st.integers(0, 2)) == 1:
            limits[f"max_{name}"] = fewest + draw(st.integers(0, 2))
    limits["max_len"] = needed + draw(st.sampled_from([9, 2, 1, 0]))
    limits["min_len"] = min(draw(st.sampled_from([2, 2, 3, 4])), limits["max_len"])
    return baskets, limits


def itemsets_of(result):
    found = {tuple(items): count for items, count, _ in result.to_polars().iter_rows()}
    assert len(found) == len(result)
    return found


def rules_of(result):
    rows = result.to_polars().iter_rows()
    found = {(tuple(left), tuple(right)): tuple(measures) for left, right, *measures in rows}
    assert len(found) == len(result)
    return found


@contextmanager
def peak_memory():
    """Yield a list that gets the most bytes that Python and NumPy held at once within the block."""
    peak = []
    tracemalloc.start()
    try:
        yield peak
        peak.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()


def letters(*words):
    """Spell baskets as words: "ab" is the basket of a and b."""
    return [list(word) for word in words]


def spelled(result):
    return {"".join(items): count for items, count in itemsets_of(result).items()}
