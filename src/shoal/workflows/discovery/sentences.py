"""The plain words in which a discovery is told, in the terminal, a notebook and a report."""

from collections.abc import Mapping, Sequence
from typing import Any

from shoal.association.rules.wording import item_names
from shoal.tables.wording import counted, percent, shortened
from shoal.workflows.discovery.evidence import Standards
from shoal.workflows.discovery.sizes import Giants
from shoal.workflows.discovery.support import FEWEST_BASKETS


def headline(n_rules: int, n_baskets: int, noun: str, detail: str = "") -> str:
    """Say how many rules there are, and among what."""
    among = f"{counted(n_baskets, noun)}{detail and f' ({detail})'}"
    if n_rules == 0:
        return f"Nothing is significant in {among}."
    return f"{counted(n_rules, 'significant rule')} in {among}."


def group_headline(group: str, n_rules: int, n_baskets: int, noun: str) -> str:
    """Do the same for one group."""
    rules = counted(n_rules, "rule") if n_rules else "nothing is significant"
    return f"{shortened(group)}: {rules} in {counted(n_baskets, noun)}."


def settings(
    min_counts: Sequence[int], n_sets: int, max_len: int, standards: Standards, noun: str
) -> list[str]:
    """Say what was searched and what was kept."""
    lowest, highest = min(min_counts), max(min_counts)
    varies = f" (up to {highest:,} where there were many sets)" if highest > lowest else ""
    floors = ""
    if standards.min_confidence:
        floors += f", with confidence at least {100 * standards.min_confidence:g}%"
    if standards.min_lift:
        floors += f", with lift at least {standards.min_lift:g}"
    return [
        f"Searched {counted(n_sets, 'set')} of up to {max_len} items, "
        f"each in at least {lowest:,} {noun}s{varies}.",
        f"Kept one rule a set, if each condition adds to it significantly "
        f"({standards.alpha:g}, corrected for all possible rules){floors}.",
    ]


def explained_by_size(n_rules: int) -> str:
    """Say how many rules the test of size has left out."""
    return (
        f"Left out {counted(n_rules, 'rule')} that may only show that large baskets hold more of "
        "everything. To keep them, give `size_test=False`."
    )


def giants_dominate(giants: Giants) -> str:
    """Warn that a few baskets weigh on every figure."""
    return (
        f"A few giant baskets dominate: the {giants.n_baskets:,} with over "
        f"{counted(giants.size, 'item')} supply {giants.share:.0%} of all pairs, and so raise "
        f"counts and lifts. To leave them out, give `max_basket={giants.size}`."
    )


def giants_left_out(n_baskets: int, max_basket: int) -> str:
    """Say what `max_basket` did."""
    return f"Left out {counted(n_baskets, 'basket')} with over {counted(max_basket, 'item')}."


def why_nothing(
    n_sets: int, n_explained: int, min_count: int, standards: Standards, noun: str
) -> str:
    """Say why there is no rule, and what to try."""
    cure = "To see rules that are not tested, give a threshold: `min_count` or `min_support`."
    if n_sets == 0 and min_count > FEWEST_BASKETS:
        return (
            f"No two items are together in {min_count:,} {noun}s, and too many to test are in "
            "just one fewer. Leave out the largest baskets with `max_basket`."
        )
    if n_sets == 0:
        return (
            f"There is too little to test: no rule about items that vary would rest on {min_count} "
            f"{noun}s. {cure}"
        )
    if standards.min_confidence or standards.min_lift:
        return "No rule that is that strong stands out. Lower `min_confidence` or `min_lift`."
    causes = "chance and the sizes of the baskets" if n_explained else "chance"
    return f"These items go together no more often than {causes} can explain. {cure}"


def base_rates_in_words(base_rates: Mapping[str, float], most: int = 12) -> str:
    """Say how common each outcome is, which is what a confidence must be compared with."""
    rates = [f"{item_names([item])} {percent(share)}" for item, share in base_rates.items()]
    rest = f" and {len(rates) - most:,} more" if len(rates) > most else ""
    return f"Base rates: {', '.join(rates[:most])}{rest}."


def rule_in_words(row: Mapping[str, Any], noun: str) -> str:
    """Tell a row of a `Discovery` as a sentence."""
    left, right = (
        " and ".join(item_names([item]) for item in row[side])
        for side in ("antecedent", "consequent")
    )
    whole = "all" if row.get("group") is None else f"the group {item_names([row['group']])}"
    return (
        f"Of {counted(row['antecedent_count'], noun)} with {left}, {row['count']:,} "
        f"({percent(row['confidence'])}) have {right}, "
        f"against {percent(row['base_rate'])} of {whole}."
    )
