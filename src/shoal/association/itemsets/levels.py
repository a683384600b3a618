"""Itemsets grouped by length: the form in which a miner hands them on."""

from typing import NamedTuple

from shoal.association.thresholds import Limits
from shoal.compute.arrays import Array
from shoal.errors import TooLargeError


class Level(NamedTuple):
    """The itemsets of one length: a row of ascending items for each, and its count as an int64."""

    sets: Array
    counts: Array


def too_many_itemsets(limits: Limits) -> TooLargeError:
    """Make the error for a search that has passed `max_results`."""
    return TooLargeError(
        f"More than {limits.max_results:,} itemsets are in at least {limits.min_count:,} of the "
        "baskets. Raise `min_support` or `min_count`, or limit their length with `max_len`. "
        "If memory allows, raise `max_results`."
    )
