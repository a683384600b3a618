"""What the door of a miner tells an observer before it starts. At the end it reports its result."""

from typing import NamedTuple

from shoal.association.baskets import Baskets
from shoal.association.thresholds import Limits


class Mining(NamedTuple):
    """A search for the itemsets of a `kind`, or the `top` few, or those that rules are made of."""

    baskets: Baskets
    limits: Limits
    algorithm: str
    kind: str = "all"
    top: int | None = None


class Narrowed(NamedTuple):
    """The next search is of only the `n_baskets` that hold the codes `items`, and without those."""

    items: tuple[int, ...]
    n_baskets: int
