"""The one way in to the itemset miners, each of which is imported only when it is asked for."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from shoal.association.itemsets.job import Job
from shoal.association.itemsets.levels import Level
from shoal.association.spread.rows import AnyRows, SpreadRows, at_hand
from shoal.association.thresholds import optional_limit
from shoal.compute.parameters import one_of
from shoal.errors import TooLargeError

ALGORITHMS = ("auto", "apriori", "fpgrowth", "eclat", "charm", "partition", "rarm", "ais", "setm")
KINDS = ("all", "closed", "maximal")

_NO_LIMIT = optional_limit("max_results", None)


def check_algorithm(algorithm: str) -> None:
    """Refuse a name that no miner has."""
    one_of("algorithm", algorithm, ALGORITHMS)


def run(job: Job, algorithm: str, top: int | None = None) -> list[Level]:
    """Return the itemsets of `job`, or its `top` most frequent, by length from 1 up."""
    is_default = algorithm in ("auto", "eclat")
    job = job._replace(baskets=_as_needed(job, algorithm, top))
    if top is not None:
        from shoal.association.itemsets.top import most_frequent

        own = partial(run, algorithm=algorithm)
        return most_frequent(job, top, None if is_default else own, partial(run, algorithm="auto"))
    if job.counts.max(initial=0) < job.limits.min_count:
        return []
    if isinstance(job.baskets, SpreadRows):
        from shoal.association.itemsets.spread import mine_spread

        return mine_spread(job, algorithm, partial(run, algorithm=algorithm))
    if is_default:
        return _miner("eclat")(job)
    # CHARM lists the closed sets, and the others list all. Another kind is derived from that list.
    if algorithm == "charm":
        listing = job._replace(kind="closed").with_limits(max_len=_NO_LIMIT)
    else:
        longer = job.kind != "all"
        listing = job._replace(kind="all").with_limits(max_len=job.limits.max_len + longer)
    if (listing.kind, listing.limits) == (job.kind, job.limits):
        return _list(job, algorithm)

    from shoal.association.itemsets.kinds import derive

    if job.kind == "all":
        _refuse_early(job)
    try:
        listed = _list(listing.in_codes(), algorithm)
    except TooLargeError as error:
        # Its cures are for the list on the way, so most of them would change nothing here.
        cause = str(error).partition(". ")[0]
        raise TooLargeError(
            f"`algorithm={algorithm!r}` lists {listing.kind} itemsets on its way to those that you "
            f"asked for. {cause}. Use `algorithm='auto'`, or raise the threshold or `max_results`."
        ) from None
    return derive(job, listed, listing.kind)


def _as_needed(job: Job, algorithm: str, top: int | None) -> AnyRows:
    """Return the baskets, in memory if they fit or if the request cannot be met in parts."""
    baskets = at_hand(job.baskets)
    if isinstance(baskets, SpreadRows) and algorithm not in ("auto", "partition"):
        instead = "Use `algorithm='auto'` or `algorithm='partition'`, which work on parts."
        return baskets.held(f"`algorithm={algorithm!r}`", instead)
    if isinstance(baskets, SpreadRows) and top is not None and job.kind == "closed":
        return baskets.held("`top` with `kind='closed'`", "Give a threshold in its place.")
    return baskets


def _miner(algorithm: str) -> Callable[[Job], list[Level]]:
    miner: Callable[[Job], list[Level]] = import_module(f"{__package__}.{algorithm}").mine
    return miner


def _list(job: Job, algorithm: str) -> list[Level]:
    _refuse_early(job)
    return _miner(algorithm)(job)


def _refuse_early(job: Job) -> None:
    """Spare a slow algorithm the minutes that it could take to find out that it has too much."""
    if job.limits.max_len > 2 and job.most_itemsets() > job.limits.max_results < _NO_LIMIT:
        from shoal.association.itemsets.eclat import refuse_if_too_large

        refuse_if_too_large(job)
