"""Sources of blocks, and the walk that lets one driver serve data of any size.

A driver that can scale out is a `step(block, state) -> (partial result, state)`. It is applied to
each block of a source, and the partial results are added in the blocks' order. The state only saves
work on the next walk, so a step must also manage with None.
"""

from collections.abc import Callable
from typing import Any, Generic, Protocol, Self, TypeVar

Block = TypeVar("Block")
Block_co = TypeVar("Block_co", covariant=True)
State = TypeVar("State")


class _Summable(Protocol):
    def __add__(self, other: Self, /) -> Self: ...


Partial = TypeVar("Partial", bound=_Summable)


class BlockSource(Protocol[Block_co]):
    """Blocks of rows that can be fetched again and again, always with the same bounds."""

    def __len__(self) -> int: ...

    def __getitem__(self, number: int, /) -> Block_co: ...


def spans(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into the fewest near-equal slices of at most `size`."""
    if 0 < length <= size:
        return [slice(0, length)]
    count = -(-length // max(size, 1))
    return [slice(length * part // count, length * (part + 1) // count) for part in range(count)]


def row_blocks(rows: Any, size: int) -> list[Any]:
    """Make a source of views, `size` rows at most, of anything with a length and slices."""
    return [rows] if len(rows) <= size else [rows[span] for span in spans(len(rows), size)]


class Walk(Generic[Block, State]):
    """Walks a source in this process, and keeps each block's state from one walk to the next.

    Blocks go one at a time, so that only one need be in memory. A step may use threads within it.
    """

    def __init__(self, source: BlockSource[Block]) -> None:
        self.source = source
        self.states: list[State | None] = [None] * len(source)

    def __call__(self, step: Callable[[Block, State | None], tuple[Partial, State]]) -> Partial:
        total, self.states[0] = step(self.source[0], self.states[0])
        for number in range(1, len(self.states)):
            partial, self.states[number] = step(self.source[number], self.states[number])
            total = total + partial
        return total
