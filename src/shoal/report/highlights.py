"""A rule or a pair told in a sentence, with two bars that set it beside chance."""

from collections.abc import Mapping
from typing import Any

from shoal.association.rules.wording import item_names, side
from shoal.report.blocks import Bar, Highlight
from shoal.tables.wording import counted, percent, shortened
from shoal.workflows.discovery.sentences import rule_in_words

_LONGEST_SIDE = 150
_LONGEST_SENTENCE = 600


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
