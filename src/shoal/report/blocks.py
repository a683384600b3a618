"""What the pages of rules and of itemsets are both built from."""

from collections.abc import Sequence
from typing import NamedTuple

from shoal.association.results import Result
from shoal.report.listing import Listing
from shoal.tables.wording import counted, percent


class Section(NamedTuple):
    """A table under a heading, and the meanings of its columns."""

    title: str
    remark: str
    table: Listing
    terms: Sequence[tuple[str, str]] = ()


def support_threshold(found: Result, what: str) -> str:
    """Begin a sentence on what was looked for, and how common it had to be."""
    if "group" in found.to_polars():
        return f"Looked in each group apart for {what}"
    search = f"Looked in {counted(found.n_baskets, found.noun)} for {what}"
    if found.min_count <= 1 or found.n_baskets == 0:
        return search
    share = percent(found.min_count / found.n_baskets)
    return f"{search} that fit at least {found.min_count:,} of them ({share})"
