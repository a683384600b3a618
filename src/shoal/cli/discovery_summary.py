"""Showing what `discover_rules` found: a shortlist, with the settings that it chose."""

from collections.abc import Sequence

import polars as pl
from typer import Context

from shoal.association.results import RISING
from shoal.association.rules.measures import measure_names
from shoal.association.rules.wording import figure, item_names
from shoal.cli.basket_summary import say_what_is_hidden
from shoal.cli.running import with_flags
from shoal.cli.screen import Screen
from shoal.tables.wording import listed
from shoal.workflows.discovery.result import Discovery
from shoal.workflows.discovery.sentences import base_rates_in_words, rule_in_words

_TITLES = {"antecedent_count": "of", "base_rate": "base rate"}
_FIGURES = ("count", "antecedent_count", "confidence", "base_rate", "lift")
_MOST_GROUPS_LISTED = 12


def show_discovery(
    screen: Screen, context: Context, found: Discovery, show: int, sort: str, measures: list[str]
) -> None:
    """Print the finding, `show` rules, and then how they were chosen."""
    screen.say(found.headline)
    for caution in found.cautions:
        screen.say(with_flags(caution, context))
    if found.base_rates:
        screen.say(base_rates_in_words(found.base_rates))
    _show_groups(screen, found)
    best = found.shortlist(show)
    if best.height:
        asked = [*measure_names(measures), *([] if sort == "leverage" else [sort])]
        best = _in_blocks(found, best)
        _show_table(screen, best, found.noun, list(dict.fromkeys([*_FIGURES, *asked])))
        screen.say()
        screen.say(f"To read the first: {rule_in_words(best.row(0, named=True), found.noun)}")
        _show_unexplained(screen, found)
    screen.say()
    for sentence in found.settings:
        screen.say(with_flags(sentence, context))
    if best.height:
        end = "lowest" if sort in RISING else "highest"
        say_what_is_hidden(screen, found, best, f"with the {end} {sort}, chosen for variety")


def _show_groups(screen: Screen, found: Discovery) -> None:
    groups = [finding for finding in found.findings if finding.group is not None]
    if groups and len(found):
        with_rules = [finding for finding in groups if finding.n_rules]
        for finding in with_rules[:_MOST_GROUPS_LISTED]:
            screen.say(f"  {finding.headline}")
        if rest := [str(finding.group) for finding in with_rules[_MOST_GROUPS_LISTED:]]:
            screen.say(f"  There are rules too in: {listed(rest, _MOST_GROUPS_LISTED)}.")
        if rest := [str(finding.group) for finding in groups if not finding.n_rules]:
            screen.say(f"  Nothing is significant in: {listed(rest, _MOST_GROUPS_LISTED)}.")


def _in_blocks(found: Discovery, best: pl.DataFrame) -> pl.DataFrame:
    """Bring together the rules of each group and outcome, in the order that those are listed."""
    groups = {finding.group: place for place, finding in enumerate(found.findings)}
    outcomes = {outcome: place for place, outcome in enumerate(found.base_rates)}
    blocks = [
        (groups[row.get("group")], outcomes.get(str(row["consequent"][0]), 0))
        for row in best.iter_rows(named=True)
    ]
    return best[sorted(range(best.height), key=blocks.__getitem__)]


def _show_table(screen: Screen, best: pl.DataFrame, noun: str, figures: Sequence[str]) -> None:
    group = ["group"] if "group" in best.columns else []
    rows = (
        [
            *(item_names([row[name]]) for name in group),
            *(item_names(row[side]) for side in ("antecedent", "consequent")),
            *(figure(name, row[name]) for name in figures),
        ]
        for row in best.iter_rows(named=True)
    )
    words = [*group, f"{noun}s with", "also have"]
    screen.table([*words, *(_TITLES.get(name, name) for name in figures)], rows, len(words))


def _show_unexplained(screen: Screen, found: Discovery) -> None:
    reached = set(map(str, found.to_polars()["consequent"].list.first().unique()))
    if others := [outcome for outcome in found.base_rates if outcome not in reached]:
        screen.say(f"No significant rule leads to: {listed(others, _MOST_GROUPS_LISTED)}.")
