"""What the page says of rules: discovered, mined with thresholds, or negative."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import polars as pl

from shoal.association.results import RISING, Rules
from shoal.association.rules.wording import conditions, negation, rare_pairs
from shoal.report import plots
from shoal.report.blocks import Section, support_threshold
from shoal.report.figures import Figure, figure
from shoal.report.glossary import heading, terms
from shoal.report.highlights import HIGHLIGHTS, of_pair, of_rule
from shoal.report.listing import (
    MOST_ROWS,
    Cell,
    Column,
    Listing,
    fitting,
    items_cell,
    number_cell,
    what_is_listed,
)
from shoal.report.plots.network import network_size
from shoal.report.plots.style import WIDTH
from shoal.report.ranking import distinct, leading, order_of
from shoal.report.run import python_call
from shoal.tables.wording import counted, shortened
from shoal.workflows.discovery.result import Discovery
from shoal.workflows.discovery.sentences import base_rates_in_words

_SIDES = ("antecedent", "consequent")
_NARROWING = (
    *(*_SIDES, "antecedent_has", "consequent_has", "ignore_items"),
    *("min_len", "max_len", "max_antecedent", "max_consequent"),
)
_UNITS = {"confidence": 100, "lift": 1}
_MOST_PAIRED = 100_000


def rules_page(found: Rules, by: str | None) -> dict[str, Any]:
    """Return the content of the page, with rules in order of `by` unless they were discovered."""
    by = by or order_of(found)
    table = leading(found, by, MOST_ROWS)
    if isinstance(found, Discovery):
        return _discovered(found, table)
    negative, noun = "antecedent_negated" in table, found.noun
    end = f"{'lowest' if by in RISING else 'highest'} {heading(by, noun).lower()}"
    end = "highest support" if by == "count" else end
    measures = [name for name in _measures(table) if name != "leverage" or name == by]
    rules = counted(len(found), "negative rule" if negative else "rule")
    function = "negative_rules" if negative else "association_rules"
    content: dict[str, Any] = {
        "kind": "Negative rules" if negative else "Association rules",
        "headline": f"{rules} in {counted(found.n_baskets, noun)}",
        "lede": f"These have the {end}." if len(found) > 1 else "No other meets the thresholds.",
        "highlights": [of_rule(row, noun) for row in distinct(table).head(HIGHLIGHTS).to_dicts()],
        "cautions": [],
        "sections": [_listed(found, table, measures, f"the {end} first")],
        "figures": _figures(found, table),
        "steps": _steps(found, negative),
        "command": python_call(function, "baskets", found.arguments),
    }
    if len(found) == 0:
        cure = "`min_expected`" if negative else "`min_support`, `min_count` or `min_confidence`"
        advice = [f"To find more, lower {cure}."]
        return content | {"lede": "None meets the thresholds.", "cautions": advice, "sections": []}
    if negative and _describe_pairs(found):
        return content | _by_pairs(found, content["sections"])
    return content


def _discovered(found: Discovery, table: pl.DataFrame) -> dict[str, Any]:
    noun = found.noun
    unshown = ("leverage", "antecedent_count", "p_value", "p_adjusted")
    measures = [name for name in _measures(table) if name not in unshown]
    measures.sort(key=lambda name: name not in ("count", "support", "confidence", "base_rate"))
    order = "starting with a varied shortlist"
    sections = [_listed(found, table, measures, order)] if len(found) else []
    lede = "Each is too strong to be put down to chance." if len(found) else ""
    if found.base_rates:
        lede += f" {base_rates_in_words(found.base_rates)}"
    return {
        "kind": "Association rules",
        "headline": found.headline,
        "lede": lede.strip(),
        "highlights": [of_rule(row, noun) for row in found.shortlist(HIGHLIGHTS).to_dicts()],
        "cautions": found.cautions,
        "sections": sections + ([_groups(found)] if "group" in table else []),
        "figures": _figures(found, table),
        "steps": found.settings,
        "command": python_call("discover_rules", "baskets", found.arguments),
    }


def _measures(table: pl.DataFrame) -> list[str]:
    """Return the columns of numbers. Integer items are inside lists, and so are not among them."""
    return table.select(pl.selectors.numeric()).columns


def _listed(found: Rules, table: pl.DataFrame, measures: list[str], order: str) -> Section:
    grouped = "group" in table

    def cells(row: Mapping[str, Any]) -> list[Cell]:
        return [
            *([Cell(shortened(row["group"], 120))] if grouped else []),
            *(items_cell(row[side], negation(row, side)) for side in _SIDES),
            *(number_cell(name, row[name]) for name in measures),
        ]

    columns = [Column("Group", choice=True)] if grouped else []
    columns += [Column("If"), Column("Then")]
    columns += [Column(heading(name, found.noun), True, _UNITS.get(name)) for name in measures]
    rows = fitting(map(cells, table.iter_rows(named=True)))
    remark = what_is_listed(len(rows), len(found), order)
    return Section(
        "The rules",
        remark + (" Every figure is that within the rule's group." if grouped else ""),
        Listing("rules", columns, rows, "Name an item"),
        terms(measures, found.noun),
    )


def _groups(found: Discovery) -> Section:
    noun, outcomes = found.noun, list(found.base_rates)[:6]
    titles = [heading("count", noun), "Rules", *(shortened(name, 30) for name in outcomes)]
    columns = [Column("Group"), *(Column(title, numeric=True) for title in titles)]
    rows = fitting(
        (
            [
                Cell(shortened(str(group.group), 120)),
                number_cell("count", group.n_baskets),
                number_cell("count", group.n_rules),
                *(number_cell("base_rate", group.base_rates.get(name)) for name in outcomes),
            ]
            for group in found.findings
        ),
        share=0.3,
    )
    remark = "Each was searched apart. Where there is no rule, nothing is significant."
    if outcomes:
        remark += f" The shares are of the group's {noun}s."
    remark = f"{remark} {what_is_listed(len(rows), len(found.findings))}".strip()
    return Section("The groups", remark, Listing("groups", columns, rows, "Name a group", False))


def _describe_pairs(found: Rules) -> bool:
    table = found.to_polars()
    if "p_adjusted" not in table or "group" in table or table.height > _MOST_PAIRED:
        return False
    return not (table["antecedent_negated"] & table["consequent_negated"]).any()


def _by_pairs(found: Rules, sections: list[Section]) -> dict[str, Any]:
    """Lead with the pairs, since up to four negative rules all say the same of one pair."""
    pairs, noun = rare_pairs(found), found.noun
    columns = [Column("This"), Column("That")]
    columns += [Column(title, True) for title in ("Together", "By chance", "Adjusted p")]
    rows = fitting(
        (
            [
                items_cell(first),
                items_cell(second),
                number_cell("count", together),
                Cell(f"{expected:,.1f}", str(expected)),
                number_cell("p_adjusted", p),
            ]
            for first, second, together, expected, p in pairs.head(MOST_ROWS).iter_rows()
        ),
        share=0.3,
    )
    meanings = [
        ("Together", f"is the number of {noun}s that have both."),
        ("By chance", "is the number that would, if the two had nothing to do with each other."),
        *terms(["p_adjusted"], noun),
    ]
    remark = what_is_listed(len(rows), pairs.height, "the surest first")
    section = Section(
        "The pairs", remark, Listing("pairs", columns, rows, "Name an item"), meanings
    )
    verb = "is" if pairs.height == 1 else "are"
    return {
        "headline": f"{counted(pairs.height, 'pair')} {verb} rarely together "
        f"in {counted(found.n_baskets, noun)}",
        "lede": "They meet less often than chance would have it. That need not make them "
        "substitutes: they may belong to different people or seasons.",
        "highlights": [of_pair(row, noun) for row in pairs.head(HIGHLIGHTS).to_dicts()],
        "sections": [section, *sections],
    }


def _figures(found: Rules, table: pl.DataFrame) -> list[Figure]:
    if table.is_empty():
        return []
    table = distinct(table)
    size = network_size(table)
    dashes = " Dashes mean “not”." if "antecedent_negated" in table else ""
    return [
        figure(
            "How the first rules connect",
            "Each dot is a rule, larger for more support. Grey lines come from its “if” items, and "
            f"arrows go to its “then” items.{dashes}",
            partial(plots.rule_network, table),
            size,
        ),
        figure(
            "All the rules",
            "Each dot is a rule. Those to the right are common, those at the top are reliable, "
            "and the dark ones are the furthest above chance.",
            partial(plots.rule_scatter, found),
            (WIDTH, min(size[1], WIDTH)),
        ),
    ]


def _steps(found: Rules, negative: bool) -> list[str]:
    given = found.arguments
    what = "rules with a “not”" if negative else "rules"
    steps = [f"{support_threshold(found, what)}{conditions(given, negative)}."]
    if given.get("drop_redundant"):
        steps.append("Left out each rule for which a part of its “if” is as confident.")
    if any(given.get(name) is not None for name in _NARROWING):
        steps.append("Only some items or lengths were allowed, as the command below shows.")
    return steps
