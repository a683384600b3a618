"""An itemset, a rule or a pair told in a sentence, with bars that show its figures."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from shoal.association.rules.wording import item_names, side
from shoal.tables.wording import counted, percent, shortened
from shoal.workflows.discovery.sentences import rule_in_words

HIGHLIGHTS = 3

_LONGEST_SIDE = 150
_LONGEST_SENTENCE = 600


class Bar(NamedTuple):
    """A figure, and its bar's length from 0 to 1."""

    name: str
    length: float
    text: str


class Highlight(NamedTuple):
    """One of the findings with which a page opens."""

    title: str
    sentence: str
    bars: list[Bar]
    group: str | None = None


def of_itemset(row: Mapping[str, Any], noun: str) -> Highlight:
    """Tell a row of a table of itemsets."""
    size, support = len(row["itemset"]), row["support"]
    return Highlight(
        shortened(item_names(row["itemset"]), 200),
        f"{'Both' if size == 2 else f'All {size:,}'} are in {counted(row['count'], noun)}.",
        [Bar("support", support, percent(support))],
    )


def of_rule(row: Mapping[str, Any], noun: str) -> Highlight:
    """Tell a row of any table of rules."""
    confidence = row["confidence"]
    holders, base_rate = round(row["count"] / confidence), confidence / row["lift"]
    left, right = (
        shortened(side(row, name), _LONGEST_SIDE) for name in ("antecedent", "consequent")
    )
    if "antecedent_negated" in row:
        sentence = (
            f"Of {counted(holders, noun)} that fit “{left}”, {row['count']:,} "
            f"({percent(confidence)}) fit “{right}”, against {percent(base_rate)} of all."
        )
    else:
        sentence = rule_in_words({**row, "antecedent_count": holders, "base_rate": base_rate}, noun)
    bars = [
        Bar(f"these {noun}s", confidence, percent(confidence)),
        Bar("whole group" if "group" in row else f"all {noun}s", base_rate, percent(base_rate)),
    ]
    group = shortened(row["group"]) if "group" in row else None
    return Highlight(f"{left} → {right}", shortened(sentence, _LONGEST_SENTENCE), bars, group)


def of_pair(row: Mapping[str, Any], noun: str) -> Highlight:
    """Tell a row of `rare_pairs`."""
    first, second = (
        shortened(item_names(row[name]), _LONGEST_SIDE) for name in ("first", "second")
    )
    together, expected = row["together"], row["expected"]
    return Highlight(
        f"{first} and {second}",
        f"Together in {counted(together, noun)}, where chance would give about {expected:,.0f}.",
        [
            Bar("together", together / expected, f"{together:,}"),
            Bar("by chance", 1, f"{expected:,.0f}"),
        ],
    )
