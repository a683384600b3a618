"""The trace of rules: the arithmetic of each.

Where they are few, every way to split a frequent set is shown. Whether a split is kept is read from
the run's result, and never decided here.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from shoal.association.counting import count_sets
from shoal.association.results import Rules
from shoal.association.rules.families import Family
from shoal.association.rules.measures import ratios
from shoal.association.rules.splits import Criteria
from shoal.association.rules.wording import negation
from shoal.compute.threads import Threads
from shoal.report.tracing.board import USUAL_ROWS, Board, number
from shoal.report.tracing.items import Shop, as_set
from shoal.tables.wording import counted
from shoal.workflows.discovery.result import Discovery

_Codes = tuple[int, ...]
_COLUMNS = ["rule", "support", "confidence", "lift"]


class _Split(NamedTuple):
    """The codes of an itemset, and of the two sides that it is split into."""

    whole: _Codes
    left: _Codes
    right: _Codes


def _arithmetic(n: int, both: int, x: int, y: int) -> list[str]:
    support, confidence, lift, _ = map(number, ratios(n, both, x, y))
    return [
        f"{both}/{n} = {support}",
        f"{both}/{x} = {confidence}",
        f"{confidence} / ({y}/{n}) = {lift}",
    ]


def _explain(board: Board) -> None:
    board.say("For X => Y, support = baskets with both / all baskets,")
    board.say(
        "confidence = baskets with both / baskets with X, and lift = confidence / support of Y."
    )


def _splits_of(family: Family) -> Iterator[_Split]:
    """Yield each rule that the family's sets could give."""
    shape = family.shape
    for free in (own for batch in family.sets.walk() for level in batch for own in level.sets):
        whole = tuple(sorted([*free.tolist(), *shape.left.required, *shape.right.required]))
        for size in range(1, len(whole) if shape.min_len <= len(whole) <= shape.max_len else 0):
            for right in reversed(list(combinations(whole, size))):
                left = tuple(code for code in whole if code not in right)
                if shape.left.admits(np.array([left])) and shape.right.admits(np.array([right])):
                    yield _Split(whole, left, right)


class RulesTrace:
    """Follows one search for all the rules that meet some criteria."""

    def __init__(self, shop: Shop, criteria: Criteria) -> None:
        self._shop, self._board, self._criteria = shop, shop.board, criteria
        self._splits: list[_Split] = []
        self._most_splits = 0.0

    def __call__(self, event: object) -> None:
        if isinstance(event, Family):
            sizes = event.sets.sizes
            self._most_splits += sizes @ 2.0 ** np.arange(len(sizes))
            # The bound counts the splits that leave a side empty too.
            if self._most_splits <= 2 * self._shop.room:
                self._splits += _splits_of(event)
        elif isinstance(event, Rules):
            self._show(event)

    def _show(self, found: Rules) -> None:
        board, criteria = self._board, self._criteria
        floors = f"a confidence of at least {number(criteria.min_confidence)}"
        if criteria.min_lift:
            floors += f" and a lift of at least {number(criteria.min_lift)}"
        board.heading(f"Rules: split each frequent set into X => Y, and keep those with {floors}")
        frame = found.to_polars()
        if self._splits and self._most_splits <= 2 * self._shop.room:
            _explain(board)
            self._show_splits(frame)
        else:
            show_some(board, frame)
        board.heading(f"Result: {counted(len(found), 'rule')}")

    def _show_splits(self, found: pl.DataFrame) -> None:
        shop, n = self._shop, len(self._shop.baskets)
        sets = sorted({own for split in self._splits for own in split})
        groups = [np.array([own], np.uint32) for own in sets]
        totals = count_sets(shop.baskets.rows, shop.baskets.n_items, groups, Threads(1))
        counts = {own: int(total[0]) for own, total in zip(sets, totals, strict=True)}
        kept = {
            (tuple(rule["antecedent"]), tuple(rule["consequent"])): rule
            for rule in found.iter_rows(named=True)
        }
        lines = []
        for split in sorted(self._splits, key=lambda split: (len(split.whole), split.whole)):
            both, x, y = (counts[own] for own in split)
            left, right = (tuple(shop.items(side)) for side in split[1:])
            rule = kept.get((left, right))
            if rule is None:
                verdict = self._fault(*ratios(n, both, x, y)[1:3], "p_adjusted" in found)
            else:
                verdict = ", ".join(filter(None, ["kept", _p_values(rule)]))
            lines.append(
                [f"{as_set(left)} => {as_set(right)}", *_arithmetic(n, both, x, y), verdict]
            )
        self._board.table([*_COLUMNS, ""], lines, "<<<<<")

    def _fault(self, confidence: float, lift: float, is_tested: bool) -> str:
        if confidence < self._criteria.min_confidence:
            return "confidence too low"
        if lift < self._criteria.min_lift:
            return "lift too low"
        faults = {"redundant": self._criteria.drop_redundant, "not significant": is_tested}
        return " or ".join(fault for fault, is_possible in faults.items() if is_possible)


def _p_values(rule: Mapping[str, Any]) -> str:
    if "p_adjusted" not in rule:
        return ""
    return f"p = {rule['p_value']:.2g}, adjusted to {rule['p_adjusted']:.2g}"


def show_some(board: Board, rules: pl.DataFrame) -> None:
    """Work through the rules that were kept: those of greatest lift, if they are many."""
    most = max(board.room(), USUAL_ROWS)
    if rules.height > most:
        lengths = rules["antecedent"].list.len() + rules["consequent"].list.len()
        for length, n_rules in lengths.value_counts().sort("antecedent").rows():
            board.say(f"Of {counted(length, 'item')}: {counted(n_rules, 'rule')} kept")
        board.say(f"These are the {most} of greatest lift.")
        rules = rules.filter(rules["lift"] >= rules["lift"].top_k(most).min())
    _work_through(board, rules.sort("lift", "count", descending=True, maintain_order=True)[:most])


def _work_through(board: Board, rules: pl.DataFrame) -> None:
    if not rules.height:
        return
    _explain(board)
    lines = []
    for rule in rules.iter_rows(named=True):
        both, confidence = rule["count"], rule["confidence"]
        n = round(both / rule["support"])
        x, y = round(both / confidence), round(n * confidence / rule["lift"])
        sides = (negation(rule, name) + as_set(rule[name]) for name in ("antecedent", "consequent"))
        group = f"{rule['group']}: " if "group" in rule else ""
        lines.append([group + " => ".join(sides), *_arithmetic(n, both, x, y), _p_values(rule)])
    board.table([*_COLUMNS, ""], lines, "<<<<<")


def show_negative(board: Board, found: Rules) -> None:
    """Work through rules that have a negated side."""
    board.heading('Negative rules: a basket has "not Y" if it lacks an item of Y')
    show_some(board, found.to_polars())
    board.heading(f"Result: {counted(len(found), 'rule')}")


def show_discovery(board: Board, found: Discovery) -> None:
    """Work through the shortlist of the rules that were found with no threshold."""
    board.heading("Rules with no threshold: a test of significance decides which are kept")
    board.hint("For the levels of candidates, and the rules that fail, give `min_support`.")
    _work_through(board, found.shortlist(max(board.room(), USUAL_ROWS)))
    board.heading(f"Result: {found.headline}")
