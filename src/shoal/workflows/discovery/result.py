"""What `discover_rules` returns: rules, and an account of how they were chosen."""

from collections.abc import Iterable
from typing import Self

import polars as pl

from shoal.association.display import as_html, as_text
from shoal.association.results import Rules
from shoal.association.rules.measures import measure_names, with_measures
from shoal.association.thresholds import whole_number
from shoal.compute.threads import Threads
from shoal.workflows.discovery.account import Account
from shoal.workflows.discovery.shortlist import varied

SHORTLIST = 20

_UNSHOWN = ("support", "leverage", "p_value", "p_adjusted")


class Discovery(Rules):
    """Significant rules, those with the most leverage first.

    Beside the columns of `Rules` there are `antecedent_count`, `base_rate` (the support of the
    consequent), `p_value` and `p_adjusted`. With groups, the first column is `group`, and every
    figure is that within the group.

    Attributes
    ----------
    headline
        A sentence on what was found.
    settings, cautions
        Sentences on the settings that were chosen, and on what might mislead.
    base_rates
        The share of all baskets that each outcome has, if a `consequent` was named.
    findings
        For each group, its name, size, support, number of rules, base rates and headline.
    """

    def __init__(self, frame: pl.DataFrame, account: Account) -> None:
        self.headline, self.settings, self.cautions, self.base_rates, self.findings = account
        n_baskets = sum(finding.n_baskets for finding in self.findings)
        super().__init__(frame, n_baskets, min(finding.min_count for finding in self.findings))

    def shortlist(self, n: int = SHORTLIST) -> pl.DataFrame:
        """Return up to `n` of the first rules, passing over trifles and repeats of the same items.

        Each group and each outcome gets an equal share, as far as it has rules.
        """
        return varied(self._frame, whole_number("n", n, least=0), bool(self.base_rates))

    def with_measures(self, measures: str | Iterable[str] = "all") -> Self:
        """Return the rules with further columns, named as in `association_rules`."""
        names, rules = measure_names(measures), self._frame.with_row_index()
        parts = [
            with_measures(
                rules if finding.group is None else rules.filter(group=finding.group),
                finding.n_baskets,
                names,
                Threads(1),
            )
            for finding in self.findings
        ]
        return self.with_frame(pl.concat(parts).sort("index").drop("index"))

    def _shown(self) -> tuple[str, pl.DataFrame, int]:
        remarks = [self.headline, *self.settings, *self.cautions]
        return "\n".join(remarks), self.shortlist().drop(_UNSHOWN), len(self)

    def __repr__(self) -> str:
        return as_text(*self._shown())

    def _repr_html_(self) -> str:
        return as_html(*self._shown())
