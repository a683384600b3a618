"""Which items, and how many, each side of a rule may have."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from shoal.association.baskets import Baskets
from shoal.association.naming import codes_named
from shoal.association.thresholds import optional_limit, whole_number
from shoal.compute.arrays import Array
from shoal.errors import InputError

Items: TypeAlias = Any | Iterable[Any] | None
"""One item, or several."""


class Side(NamedTuple):
    """A side has the codes `required`, and others that are `allowed`, up to `max_len` in all."""

    required: tuple[int, ...]
    allowed: Array
    max_len: int

    @property
    def fewest(self) -> int:
        """The fewest items that the side has beside the required ones."""
        return 0 if self.required else 1

    @property
    def most(self) -> int:
        """The most items that the side has beside the required ones."""
        return min(self.max_len - len(self.required), int(np.count_nonzero(self.allowed)))

    def without(self, codes: Iterable[int]) -> Self:
        """Allow none of `codes`, nor any item at all if the required ones fill the side."""
        allowed = self.allowed & (len(self.required) < self.max_len)
        allowed[list(codes)] = False
        return self._replace(allowed=allowed)

    def admits(self, sets: Array) -> Array:
        """Mark the rows of `sets` that can be this side."""
        required = np.isin(sets, self.required)
        complete = (required.sum(axis=1) == len(self.required)) & (sets.shape[1] <= self.max_len)
        fitting: Array = complete & (self.allowed[sets] | required).all(axis=1)
        return fitting


class Shape(NamedTuple):
    """The rules that are wanted. No item that is required is also `allowed`, on either side."""

    left: Side
    right: Side
    min_len: int
    max_len: int

    @property
    def n_required(self) -> int:
        return len(self.left.required) + len(self.right.required)

    @property
    def shortest(self) -> int:
        """The fewest items in a rule."""
        return max(self.min_len, self.n_required + self.left.fewest + self.right.fewest)

    @property
    def longest(self) -> int:
        """The most items in a rule."""
        n_allowed = int(np.count_nonzero(self.left.allowed | self.right.allowed))
        return min(self.max_len, self.n_required + min(self.left.most + self.right.most, n_allowed))

    @property
    def is_possible(self) -> bool:
        """Whether there is any rule of this shape."""
        sides = self.left, self.right
        return self.shortest <= self.longest and all(side.fewest <= side.most for side in sides)

    def with_sides(self, left: Side, right: Side) -> Self:
        """Change the sides, and keep their required items out of the allowed ones."""
        taken = left.required + right.required
        return self._replace(left=left.without(taken), right=right.without(taken))


def read_side(baskets: Baskets, name: str, allowed: Items, required: Items, most: Any) -> Side:
    """Check the parameters `name`, `name_has` and `max_name`."""
    mask = np.full(baskets.n_items, allowed is None)
    if allowed is not None:
        mask[codes_named(baskets, name, allowed)] = True
    codes = [] if required is None else codes_named(baskets, f"{name}_has", required, columns=False)
    side = Side(tuple(codes), mask, optional_limit(f"max_{name}", most))
    if len(codes) > side.max_len:
        raise InputError(f"`{name}_has` names {len(codes)} items, but `max_{name}` is {most}.")
    return side


def read_shape(
    baskets: Baskets,
    left: Side,
    right: Side,
    min_count: int,
    ignore: Items,
    lengths: tuple[Any, Any],
) -> Shape:
    """Put two sides together, with `min_len` and `max_len`, and allow only frequent items."""
    min_len = whole_number("min_len", lengths[0], least=2)
    max_len = optional_limit("max_len", lengths[1], least=2)
    ignored = [] if ignore is None else codes_named(baskets, "ignore_items", ignore)
    if min_len > max_len:
        raise InputError(f"`min_len` is {min_len}, but `max_len` is only {max_len}.")
    if set(left.required) & set(right.required):
        raise InputError("`antecedent_has` and `consequent_has` name the same item. Choose a side.")
    if set(ignored) & {*left.required, *right.required}:
        raise InputError("`ignore_items` names an item that the rules must have. Leave it in.")
    usable = baskets.counts >= min_count
    usable[ignored] = False
    left, right = (side._replace(allowed=side.allowed & usable) for side in (left, right))
    shape = Shape(left, right, min_len, max_len).with_sides(left, right)
    if (needed := shape.n_required + left.fewest + right.fewest) > max_len:
        raise InputError(f"Rules with the required items have {needed} or more. Raise `max_len`.")
    return shape
