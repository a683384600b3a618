"""Operations on the bits of one integer, for kernels. LLVM picks each processor's instruction."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import types

from shoal.compute.kernel import primitive

unsigned = cast(Callable[[Any], int], np.uint64)
"""Marks an index as never negative, which spares a kernel the test for counting from the end."""
signed = cast(Callable[[Any], int], np.int64)
"""Undoes `unsigned`. Numba makes a float of a variable that is given both kinds."""


@primitive
def popcount(_: Any, word: Any) -> Any:
    """Count the set bits of `word`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.cast(builder, builder.ctpop(values[0]), word, types.int64)

    return types.int64(word), emit


@primitive
def lowest_bit(_: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of `word`, or its width if it is zero."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros = builder.cttz(values[0], context.get_constant(types.boolean, False))
        return context.cast(builder, zeros, word, types.int64)

    return types.int64(word), emit


@primitive
def without_lowest_bit(_: Any, word: Any) -> Any:
    """Clear the lowest set bit of `word`. Unlike `word & (word - 1)`, this keeps its type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.and_(values[0], builder.sub(values[0], values[0].type(1)))

    return word(word), emit
