"""Each miner, from Python lists.

pyfim is the fastest peer wherever it does the job. rusket, mlxtend and efficient-apriori race it on
the small inputs, where a fixed cost could reverse that.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import efficient_apriori
import fim
import pandas as pd
import polars as pl
from mlxtend import frequent_patterns
from mlxtend.preprocessing import TransactionEncoder

import shoal
from benchmarks.baskets import rusket_itemsets
from benchmarks.harness import Case, WrongAnswerError
from benchmarks.sweep.association.shops import SHOPS, lists, pyfim_itemsets, race, totals

SMALL = ("5 baskets", "150 baskets")
SIZES = (*SMALL, "usual", "ten times")
SHAPES = (*SIZES, "a million items", "baskets of 1,000", "sorted", "duplicated")
# Just off a round number, because a peer may round a rule that is on the threshold either way.
CONFIDENCE = 0.499999
TOP = 1000


def _itemsets(baskets: Any, **settings: Any) -> pl.DataFrame:
    return shoal.frequent_itemsets(baskets, **settings).to_polars()


def _rules(baskets: Any, **settings: Any) -> pl.DataFrame:
    return shoal.association_rules(baskets, min_confidence=CONFIDENCE, **settings).to_polars()


def _mlxtend_itemsets(baskets: Any, min_count: int) -> pd.DataFrame:
    encoder = TransactionEncoder()
    onehot = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
    return frequent_patterns.apriori(onehot, (min_count - 0.5) / len(baskets), use_colnames=True)


def _pyfim_rules(baskets: Any, min_count: int, **settings: Any) -> pd.DataFrame:
    # Mode "o" takes a rule's support to be that of both sides together.
    found = fim.eclat(
        baskets, "r", -min_count, 100 * CONFIDENCE, zmin=2, report="ascl", mode="o", **settings
    )
    columns = ["consequent", "antecedent", "count", "support", "confidence", "lift"]
    return pd.DataFrame(found, columns=columns)


def _efficient_rules(baskets: Any, min_count: int) -> pd.DataFrame:
    _, rules = efficient_apriori.apriori(baskets, (min_count - 0.5) / len(baskets), CONFIDENCE, 32)
    rows = [(r.lhs, r.rhs, r.count_full, r.support, r.confidence, r.lift) for r in rules]
    columns = ["antecedent", "consequent", "count", "support", "confidence", "lift"]
    return pd.DataFrame(rows, columns=columns)


def _rules_by(library: Any, mine: Callable[..., Any], baskets: Any, min_count: int) -> Any:
    measures = ["support", "confidence", "lift", "leverage"]
    return library.association_rules(
        mine(baskets, min_count), len(baskets), min_threshold=CONFIDENCE, return_metrics=measures
    )


def _case(
    call: str, shape: str, ours: Any, peers: dict[str, Any], items: str = "text", **settings: Any
) -> Case:
    shop = SHOPS[shape]
    name = ", ".join([call, *(f"{key}={value}" for key, value in settings.items())])
    return race(
        f"{name}, lists of {items}, {shape}",
        partial(lists, shape, items),
        partial(ours, min_count=shop.min_count, **settings),
        {label: partial(peer, min_count=shop.min_count) for label, peer in peers.items()},
        partial(totals, shop.n_baskets),
    )


def _pyfim(*modes: str, target: str = "s") -> dict[str, Any]:
    return {f"pyfim {mode}": partial(pyfim_itemsets, mode=mode, target=target) for mode in modes}


def _itemset_cases(shape: str) -> Iterator[Case]:
    case = partial(_case, "frequent_itemsets", shape, _itemsets)
    others = {"rusket": rusket_itemsets, "mlxtend": _mlxtend_itemsets} if shape in SMALL else {}
    yield case(_pyfim("eclat") | others)
    if shape not in ("ten times", "sorted", "a million items", "baskets of 1,000"):
        for kind in "closed", "maximal":
            yield case(_pyfim("eclat", target=kind[0]), kind=kind)


def _rule_cases(shape: str) -> Iterator[Case]:
    import rusket

    case = partial(_case, "association_rules", shape, _rules)
    yield case({"pyfim": _pyfim_rules}, max_consequent=1)
    peers = {"rusket": partial(_rules_by, rusket, rusket_itemsets)}
    if shape in SMALL:
        peers["efficient-apriori"] = _efficient_rules
        peers["mlxtend"] = partial(_rules_by, frequent_patterns, _mlxtend_itemsets)
    if shape in (*SMALL, "usual"):
        yield case(peers)


def _algorithm_cases(shape: str) -> Iterator[Case]:
    """Race pyfim's algorithm of the same name, or else Apriori, which the others precede."""
    case = partial(_case, "frequent_itemsets", shape, _itemsets)
    yield case(_pyfim("fpgrowth"), algorithm="fpgrowth")
    yield case(_pyfim("eclat", target="c"), kind="closed", algorithm="charm")
    for algorithm in "apriori", "rarm", "partition", "ais", "setm":
        yield case(_pyfim("apriori"), algorithm=algorithm)


def _top_case(shape: str) -> Case:
    """The peer is told the threshold, which a user would have to search for."""

    def given() -> tuple[Any, int]:
        return lists(shape, "text"), shoal.frequent_itemsets(
            lists(shape, "text"), top=TOP
        ).min_count

    return race(
        f"frequent_itemsets, top={TOP}, lists of text, {shape}",
        given,
        lambda given: _itemsets(given[0], top=TOP),
        {"pyfim, told the threshold": lambda given: pyfim_itemsets(*given).nlargest(TOP, "count")},
        partial(totals, SHOPS[shape].n_baskets),
    )


def _trie_case(shape: str) -> Case:
    shop = SHOPS[shape]

    def ours(baskets: Any) -> pl.DataFrame:
        trie = shoal.SupportTrie(baskets[: len(baskets) // 2]).add(baskets[len(baskets) // 2 :])
        return _itemsets(trie, min_count=shop.min_count)

    return race(
        f"SupportTrie and add, lists of text, {shape}",
        partial(lists, shape, "text"),
        ours,
        {},
        partial(totals, shop.n_baskets),
        lambda: totals(shop.n_baskets, pyfim_itemsets(lists(shape, "text"), shop.min_count)),
    )


def _tested_case(miner: Callable[..., Any], shape: str) -> Case:
    """No peer tests its rules. The first few are counted again in Python."""

    def check(results: dict[str, list[pl.DataFrame]]) -> str:
        rules = results["shoal"][0]
        for rule in rules.head(2).iter_rows(named=True):
            if (count := sum(map(partial(_holds, rule), lists(shape, "text")))) != rule["count"]:
                raise WrongAnswerError(f"{rule} is in {count} baskets")
        if rules.is_empty() and shape == "usual":
            raise WrongAnswerError("no rule")
        return f"{len(rules):,} rules"

    name = f"{miner.__name__}, lists of text, {shape}"
    return Case(name, lambda _: miner(lists(shape, "text")).to_polars(), {}, check)


def _holds(rule: dict[str, Any], basket: list[str]) -> bool:
    return all(
        set(rule[side]).issubset(basket) != rule.get(f"{side}_negated", False)
        for side in ("antecedent", "consequent")
    )


def _outcome_case(shape: str) -> Case:
    shop = SHOPS[shape]

    def given() -> tuple[Any, str]:
        return lists(shape, "text"), Counter(chain.from_iterable(lists(shape, "text"))).most_common(
            1
        )[0][0]

    def peer(given: Any) -> pd.DataFrame:
        return _pyfim_rules(given[0], shop.min_count, appear={None: "a", given[1]: "c"})

    return race(
        f"association_rules, one consequent named, lists of text, {shape}",
        given,
        lambda given: _rules(given[0], min_count=shop.min_count, consequent=given[1]),
        {"pyfim": peer},
        partial(totals, shop.n_baskets),
    )


def cases() -> Iterator[Case]:
    for shape in SHAPES:
        yield from _itemset_cases(shape)
        yield from _rule_cases(shape)
        if shape != "sorted":
            yield _tested_case(shoal.discover_rules, shape)
        if shape in SIZES:
            yield _tested_case(shoal.negative_rules, shape)
        if shape in ("150 baskets", "usual"):
            yield from _algorithm_cases(shape)
            yield from (_top_case(shape), _trie_case(shape), _outcome_case(shape))
    for shape in "150 baskets", "usual", "a million items":
        yield _case("frequent_itemsets", shape, _itemsets, _pyfim("eclat"), "integers")
