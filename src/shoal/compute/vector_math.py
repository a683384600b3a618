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


def _add(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
    return builder.fadd(left, right) if vector.is_float else builder.add(left, right)


def _fold(builder: Any, vector: Vector, value: Any, combine: Callable[..., Any], parts: int) -> Any:
    """Emit one lane for each of the equal `parts` of `value`, by folding each part in halves."""
    size = vector.lanes // parts
    while size := size // 2:
        low = [2 * size * part + lane for part in range(parts) for lane in range(size)]
        high = [lane + size for lane in low]
        value = combine(builder, vector, *(shuffle(builder, value, value, h) for h in (low, high)))
    return value


def _across(vector: Vector, combine: Callable[..., Any]) -> Any:
    """Type and emit a reduction of all the lanes. Their number is a power of two."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        folded = _fold(builder, vector, values[0], combine, 1)
        return builder.extract_element(folded, ir.IntType(32)(0))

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
    """Choose lane by lane. Between plain numbers, the result has the type of the first."""
    vector = common_vector(if_true, if_false)
    if vector is None and isinstance(mask, Vector):
        vector = Vector(types.unliteral(if_true), mask.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choices = [
            as_vector(context, builder, value, kind, vector)
            if vector
            else context.cast(builder, value, kind, signature.return_type)
            for value, kind in zip(values[1:], (if_true, if_false), strict=True)
        ]
        return builder.select(values[0], *choices)

    return (vector or types.unliteral(if_true))(mask, if_true, if_false), emit


@primitive
def nearest_whole(_: Any, vector: Any) -> Any:
    """Round each floating-point lane to a whole number."""
    return _lanewise((vector,), _llvm("rint"))


@primitive
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """Convert the lanes to `dtype`, such as `np.float32` or an array's. They must fit in it.

    Floats are cut towards zero on their way to integers, which may have 32 bits at most.
    """
    source, result = vector.dtype, Vector(dtype.dtype, vector.lanes)
    widen = result.dtype.bitwidth > source.bitwidth

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, target = values[0], context.get_value_type(result)
        if vector.is_float and result.is_float:
            return (builder.fpext if widen else builder.fptrunc)(value, target)
        if vector.is_float:
            whole = builder.fptosi(value, ir.VectorType(ir.IntType(32), vector.lanes))
            return builder.trunc(whole, target)
        if result.is_float:
            return (builder.sitofp if source.signed else builder.uitofp)(value, target)
        extend = builder.sext if source.signed else builder.zext
        return (extend if widen else builder.trunc)(value, target)

    return result(vector, dtype), emit


@primitive
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """Return the same bits as lanes of `dtype`."""
    result = Vector(dtype.dtype, vector.lanes * vector.dtype.bitwidth // dtype.dtype.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(vector, dtype), emit


@primitive
def add_pair_products(_: Any, sums: Any, left: Any, right: Any) -> Any:
    """Take each int32 lane of `left` and `right` as two int16, and add their products to `sums`."""

    def emit_one(builder: Any, vector: Vector, sums: Any, *factors: Any) -> Any:
        halves, wholes = (ir.VectorType(ir.IntType(bits), 2 * vector.lanes) for bits in (16, 32))
        products = builder.mul(*(builder.sext(builder.bitcast(f, halves), wholes) for f in factors))
        even, odd = (
            shuffle(builder, products, products, list(range(first, 2 * vector.lanes, 2)))
            for first in (0, 1)
        )
        return builder.add(sums, builder.add(even, odd))

    return _lanewise((sums, left, right), emit_one)


@primitive
def total(_: Any, vector: Any) -> Any:
    """Add up the lanes."""
    return _across(vector, _add)


@primitive
def totals(_: Any, vector: Any, parts: Any) -> Any:
    """Return a vector of the sums of each of a constant number of equal `parts` of `vector`."""
    if not isinstance(parts, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _fold(builder, vector, values[0], _add, parts.literal_value)

    return Vector(vector.dtype, parts.literal_value)(vector, parts), emit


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
