"""Reading and changing an int64 cell that other threads use while a kernel runs.

The compiler moves a plain read out of its loop, so a kernel would never see the cell change.
"""

from typing import Any

from numba import types

from shoal.compute.kernel import primitive


def _cell(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, values[0]).data


@primitive
def atomic_read(_: Any, cell: Any) -> Any:
    """Return `cell[0]` as it is now."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(_cell(context, builder, signature, values), "monotonic", 8)

    return (types.int64(cell), emit) if cell.dtype == types.int64 else None


@primitive
def atomic_add(_: Any, cell: Any, amount: Any) -> Any:
    """Add `amount` to `cell[0]`, and return what it held before."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _cell(context, builder, signature, values)
        return builder.atomic_rmw("add", pointer, values[1], "monotonic")

    return (types.int64(cell, types.int64), emit) if cell.dtype == types.int64 else None
