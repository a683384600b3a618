"""Rows of codes in parts. Baskets are dealt at random, so each part is a sample of the whole."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from shoal.association.rows import Rows, as_sets, starts_of
from shoal.compute.arrays import Array, frozen
from shoal.compute.memory import fits_in_memory, in_words
from shoal.compute.parts import Parts, Place, itself
from shoal.errors import TooLargeError
from shoal.tables.keeping import noted_pass

# A search holds about this much for each item of each basket, and for the basket itself.
_BYTES_FOR_A_CELL = 24
_BYTES_FOR_A_BASKET = 56
_SHARE_TO_HOLD = 1 / 2
_PARTS_IN_MEMORY = 8


class Hand(NamedTuple):
    """The baskets of one part, and the number of each one's group if they have groups."""

    rows: Rows
    groups: Array | None = None


class Allowance(NamedTuple):
    """The bytes of `memory`, whether the parts are on workers, and whether that size was given."""

    memory: int
    is_remote: bool
    is_given: bool


class SpreadRows:
    """What `Rows` are for baskets in memory.

    Item i is in `counts[i]` of the baskets, and `sizes[s]` of them have s items.
    """

    def __init__(
        self, parts: Parts, make: Callable[[Any], Hand], n_items: int, allowance: Allowance
    ) -> None:
        """Keep the hand that `make` gives for each part, and count its items."""
        self.counts, self.sizes = np.zeros(n_items, np.int64), np.zeros(1, np.int64)
        self.allowance = allowance
        self._held: Rows | None = None
        step = partial(_with_census, make)
        self.hands = noted_pass(parts.stored, step, self._add, "Gathering baskets")

    def _add(self, census: tuple[Array, Array, Array]) -> None:
        items, counts, sizes = census
        self.counts[items] += counts
        self.sizes = np.pad(self.sizes, (0, max(len(sizes) - len(self.sizes), 0)))
        self.sizes[: len(sizes)] += sizes

    def where(self, choose: Callable[[Hand], Array]) -> "SpreadRows":
        """Return the baskets whose places `choose` gives for each hand."""
        return SpreadRows(self.hands, partial(_chosen, choose), len(self.counts), self.allowance)

    @property
    def footprint(self) -> int:
        """The bytes that a search of all the baskets at once would hold."""
        return int(_BYTES_FOR_A_CELL * self.counts.sum() + _BYTES_FOR_A_BASKET * self.sizes.sum())

    @property
    def fits(self) -> bool:
        """Whether the baskets are on this machine, and can be searched at once within `memory`."""
        memory, is_remote, _ = self.allowance
        return not is_remote and self.footprint <= _SHARE_TO_HOLD * memory

    @property
    def can_be_held(self) -> bool:
        """Whether they fit, or else no limit was given and the machine has room."""
        _, is_remote, is_given = self.allowance
        has_room = self._held is not None or fits_in_memory(self.footprint)
        return self.fits or (has_room and not is_remote and not is_given)

    def parts(self, wanted: int = _PARTS_IN_MEMORY) -> Parts:
        """Return `Rows` in as few parts as memory allows, but in about `wanted` if that is more."""
        n_parts = max(-(-self.footprint * _PARTS_IN_MEMORY // self.allowance.memory), wanted)
        return self.hands.joined(max(len(self.hands) // n_parts, 1)).then(_end_to_end)

    def held(self, what: str, instead: str = "") -> Rows:
        """Return all the baskets, in no particular order, for `what` cannot work on parts."""
        if not self.can_be_held:
            cure = (
                "Or read the baskets on this machine, with no `scheduler` and no Dask."
                if self.allowance.is_remote
                else f"Or raise `memory` to {in_words(1.1 * self.footprint / _SHARE_TO_HOLD)}, "
                "if the machine has that."
            )
            raise TooLargeError(
                f"{what} needs all the baskets in memory, and these are in parts. {instead} {cure}"
            )
        if self._held is None:
            self._held = _end_to_end(list(self.hands.map(itself, "Gathering baskets")))
        return self._held


AnyRows: TypeAlias = Rows | SpreadRows


def at_hand(baskets: AnyRows) -> AnyRows:
    """Return baskets in parts as plain `Rows` if, as codes, they fit in `memory` after all."""
    return baskets.held("") if isinstance(baskets, SpreadRows) and baskets.fits else baskets


def height(baskets: AnyRows) -> int:
    """Count the baskets."""
    return int(baskets.sizes.sum()) if isinstance(baskets, SpreadRows) else len(baskets.starts) - 1


def size_counts(baskets: AnyRows) -> Array:
    """Count the baskets of each size, from 0 to the largest."""
    if isinstance(baskets, SpreadRows):
        return baskets.sizes
    return np.bincount(np.diff(baskets.starts), minlength=1)


def item_counts(baskets: AnyRows, n_items: int) -> Array:
    """Count the baskets that hold each item."""
    if isinstance(baskets, SpreadRows):
        return baskets.counts
    return np.bincount(baskets.codes, minlength=n_items)


def picked(baskets: Rows, places: Array) -> Rows:
    """Return the baskets at the given places."""
    firsts = baskets.starts[places]
    lengths = baskets.starts[places + 1] - firsts
    starts = starts_of(lengths)
    cells = np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])
    return Rows(frozen(starts), frozen(baskets.codes[cells]))


def _chosen(choose: Callable[[Hand], Array], hand: Hand) -> Hand:
    places = choose(hand)
    return Hand(picked(hand.rows, places), None if hand.groups is None else hand.groups[places])


def recoded(baskets: AnyRows, codes: Array, n_items: int) -> tuple[AnyRows, Array]:
    """Do as `as_sets` does."""
    if isinstance(baskets, Rows):
        return as_sets(baskets, codes, n_items)
    spread = SpreadRows(
        baskets.hands, partial(_recoded, codes, n_items), n_items, baskets.allowance
    )
    return spread, spread.counts


def _recoded(codes: Array, n_items: int, hand: Hand) -> Hand:
    # A worker keeps the hand, and writable codes would be changed in place.
    rows = Rows(hand.rows.starts, frozen(hand.rows.codes))
    return hand._replace(rows=as_sets(rows, codes, n_items)[0])


def _with_census(make: Callable[[Any], Hand], block: Any, _: Place) -> tuple[Any, Hand]:
    hand = make(block)
    counts = np.bincount(hand.rows.codes)
    items = np.flatnonzero(counts)
    return (items.astype(np.uint32), counts[items], size_counts(hand.rows)), hand


def _end_to_end(hands: Sequence[Hand], _: Place | None = None) -> Rows:
    starts = starts_of(np.concatenate([np.diff(hand.rows.starts) for hand in hands]))
    return Rows(frozen(starts), frozen(np.concatenate([hand.rows.codes for hand in hands])))
