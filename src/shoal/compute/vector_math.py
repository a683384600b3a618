"""Functions of vectors, for kernels: lane by lane, and across the lanes."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from shoal.compute.kernel import primitive
from shoal.compute.lanes import Vector, as_vector, common_vector, compare, shuffle


def _lanewise(operands: tuple[Any, ...], emit_one: Callable[..., Any]) -> Any:
    """Type and emit a function of vectors of one type, any of which may be a plain number.

    Of plain numbers alone, it gives a plain number of the first one's type.
    """
    plain = all(isinstance(operand, types.Number) for operand in operands)
    vector = Vector(types.unliteral(operands[0]), 1) if plain else common_vector(*operands)
    if vector is None:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, operands, strict=True)
        lanes = emit_one(builder, vector, *(as_vector(context, builder, *p, vector) for p in pairs))
        return builder.extract_element(lanes, ir.IntType(32)(0)) if plain else lanes

    return (vector.dtype if plain else vector)(*operands), emit


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Vector, *values: Any) -> Any:
        suffix = f"v{vector.lanes}{'f' if vector.is_float else 'i'}{vector.dtype.bitwidth}"
        kind = ir.FunctionType(values[0].type, [value.type for value in values])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}")
        return builder.call(function, values)

    return emit


def _pick(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        return builder.select(compare(builder, vector, symbol, left, right), left, right)

    return emit


def _across(vector: Vector, combine: Callable[..., Any]) -> Any:
    """Type and emit a reduction that folds the lanes in halves. Their number is a power of two."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, lanes = values[0], vector.lanes
        while lanes > 1:
            lanes //= 2
            low = shuffle(builder, value, value, list(range(lanes)))
            high = shuffle(builder, value, value, list(range(lanes, 2 * lanes)))
            value = combine(builder, vector, low, high)
        return builder.extract_element(value, ir.IntType(32)(0))

    return vector.dtype(vector), emit


@primitive
def fma(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return `left * right + addend`, in one instruction where the host has one."""
    return _lanewise((left, right, addend), _llvm("fmuladd"))


@primitive
def sqrt(_: Any, vector: Any) -> Any:
    """Return each lane's square root."""
    return _lanewise((vector,), _llvm("sqrt"))


@primitive
def absolute(_: Any, vector: Any) -> Any:
    """Return each floating-point lane's magnitude."""
    return _lanewise((vector,), _llvm("fabs"))


@primitive
def popcounts(_: Any, vector: Any) -> Any:
    """Count the set bits in each integer lane."""
    return _lanewise((vector,), _llvm("ctpop"))


@primitive
def minimum(_: Any, left: Any, right: Any) -> Any:
    """Return the lesser in each lane, or `right` where either is NaN."""
    return _lanewise((left, right), _pick("<"))


@primitive
def maximum(_: Any, left: Any, right: Any) -> Any:
    """Return the greater in each lane, or `right` where either is NaN."""
    return _lanewise((left, right), _pick(">"))


@primitive
def select(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Choose lane by lane."""
    vector = common_vector(if_true, if_false)
    if vector is None:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0],
            as_vector(context, builder, values[1], if_true, vector),
            as_vector(context, builder, values[2], if_false, vector),
        )

    return vector(mask, if_true, if_false), emit


@primitive
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """Convert floating-point lanes to `dtype`: `np.float32`, `np.float64` or an array's dtype."""
    result = Vector(dtype.dtype, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        widen = result.dtype.bitwidth > vector.dtype.bitwidth
        change = builder.fpext if widen else builder.fptrunc
        return change(values[0], context.get_value_type(result))

    return result(vector, dtype), emit


@primitive
def total(_: Any, vector: Any) -> Any:
    """Add up the lanes."""
    add = "fadd" if vector.is_float else "add"
    return _across(vector, lambda builder, _, low, high: getattr(builder, add)(low, high))


@primitive
def least(_: Any, vector: Any) -> Any:
    """Return the smallest lane."""
    return _across(vector, _pick("<"))


@primitive
def mask_bits(_: Any, mask: Any) -> Any:
    """Return a uint64 whose bit i is lane i of `mask`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.uint64(mask), emit
