"""The account of a discovery: what was found where, and how it was chosen."""

from typing import NamedTuple

from shoal.association.baskets import Baskets
from shoal.tables.wording import counted
from shoal.workflows.discovery import sentences
from shoal.workflows.discovery.evidence import Standards
from shoal.workflows.discovery.search import Searched


class Finding(NamedTuple):
    """What was found in one group of baskets, or in all if `group` is None."""

    group: str | None
    n_baskets: int
    min_count: int
    n_rules: int
    base_rates: dict[str, float]
    headline: str


class Account(NamedTuple):
    """The attributes of a `Discovery` that are not those of any `Rules`."""

    headline: str
    settings: list[str]
    cautions: list[str]
    base_rates: dict[str, float]
    findings: list[Finding]


def account_of(
    baskets: Baskets,
    groups: dict[str | None, Baskets],
    found: dict[str | None, Searched],
    outcomes: list[int],
    max_len: int,
    standards: Standards,
) -> Account:
    """Sum up the searches of the `groups` that `baskets` fall into."""
    noun = "row" if baskets.columns else "basket"
    n_rules = sum(searched.rules.height for searched in found.values())
    detail = counted(baskets.n_items, "item") if None in groups else counted(len(groups), "group")
    headline = sentences.headline(n_rules, sum(map(len, groups.values())), noun, detail)

    def finding(name: str | None) -> Finding:
        size, height = len(groups[name]), found[name].rules.height
        told = headline if name is None else sentences.group_headline(name, height, size, noun)
        rates = _base_rates(groups[name], outcomes)
        return Finding(name, size, min(found[name].min_counts), height, rates, told)

    n_sets = sum(searched.n_sets for searched in found.values())
    min_counts = [count for searched in found.values() for count in searched.min_counts]
    settings = sentences.settings(min_counts, n_sets, max_len, standards, noun)
    if n_explained := sum(searched.n_explained for searched in found.values()):
        settings.append(sentences.explained_by_size(n_explained))
    why_nothing = sentences.why_nothing(n_sets, n_explained, max(min_counts), standards, noun)
    cautions = [] if n_rules else [why_nothing]
    findings = list(map(finding, groups))
    return Account(headline, settings, cautions, _base_rates(baskets, outcomes), findings)


def _base_rates(baskets: Baskets, outcomes: list[int]) -> dict[str, float]:
    """Return the share of the baskets that each outcome has, the commonest first."""
    labels, counts = baskets.vocabulary.labels, baskets.counts
    commonest = sorted(outcomes, key=lambda code: -counts[code])
    return {str(labels[code]): int(counts[code]) / max(len(baskets), 1) for code in commonest}
