"""The vector type: several numbers, one in each lane, that kernels work on at once.

Vectors of one type combine with `+ - * / & | <<`, and a plain number on either side stands for
itself in every lane. A comparison gives a mask, which is a vector of booleans. All of it is
portable LLVM: a vector wider than the host's registers is split among several, which is also how
loops unroll.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable


def _register_bytes() -> int:
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    enabled = features.split(",")
    return 64 if "+avx512f" in enabled else 32 if "+avx" in enabled else 16


REGISTER_BYTES = _register_bytes()
LANES = REGISTER_BYTES // 4
"""How many 32-bit numbers fill one of the host's registers."""


class Vector(types.Type):  # type: ignore[misc]
    """The Numba type of `lanes` numbers of type `dtype`."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(f"Vector({dtype}, {lanes})")

    @property
    def is_float(self) -> bool:
        return isinstance(self.dtype, types.Float)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.lanes))


def shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    """Emit the vector of the lanes `picks`, counted through `left` and on through `right`."""
    return builder.shuffle_vector(
        left, right, ir.Constant(ir.VectorType(ir.IntType(32), len(picks)), picks)
    )


def as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    """Emit `value` as a `vector`: itself if it is one, or else a number put in every lane."""
    if isinstance(kind, Vector):
        return value
    number = context.cast(builder, value, kind, vector.dtype)
    empty = ir.Constant(ir.VectorType(number.type, 1), None)
    single = builder.insert_element(empty, number, ir.IntType(32)(0))
    return shuffle(builder, single, single, [0] * vector.lanes)


def common_vector(*kinds: Any) -> Vector | None:
    """Return the one vector type among `kinds`, if the rest are plain numbers."""
    vectors = {kind for kind in kinds if not isinstance(kind, types.Number)}
    only = vectors.pop() if len(vectors) == 1 else None
    return only if isinstance(only, Vector) else None


def compare(builder: Any, vector: Vector, symbol: str, left: Any, right: Any) -> Any:
    """Emit a lane-wise comparison. Only `!=` holds for a NaN."""
    if vector.is_float:
        emit = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
    else:
        emit = builder.icmp_signed if vector.dtype.signed else builder.icmp_unsigned
    return emit(symbol, left, right)


def _define(operation: Any, emit: Callable[..., Any], *, gives_mask: bool = False) -> None:
    def result_type(left: Any, right: Any) -> Vector | None:
        vector = common_vector(left, right)
        return Vector(types.boolean, vector.lanes) if vector and gives_mask else vector

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = common_vector(*signature.args)
        assert vector is not None
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, vector, *(as_vector(context, builder, *p, vector) for p in pairs))

    type_callable(operation)(lambda _: result_type)
    for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *operands)(lower)


def _define_arithmetic(name: str, on_integers: str, on_floats: str) -> None:
    def emit(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        return getattr(builder, on_floats if vector.is_float else on_integers)(left, right)

    _define(getattr(operator, f"__{name}__"), emit)
    _define(getattr(operator, f"__i{name}__"), emit)


def _define_comparison(name: str, symbol: str) -> None:
    def emit(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        return compare(builder, vector, symbol, left, right)

    _define(getattr(operator, name), emit, gives_mask=True)


_define_arithmetic("add", "add", "fadd")
_define_arithmetic("sub", "sub", "fsub")
_define_arithmetic("mul", "mul", "fmul")
_define_arithmetic("truediv", "sdiv", "fdiv")
_define_arithmetic("and", "and_", "and_")
_define_arithmetic("or", "or_", "or_")
_define_arithmetic("lshift", "shl", "shl")
_define_comparison("lt", "<")
_define_comparison("le", "<=")
_define_comparison("gt", ">")
_define_comparison("ge", ">=")
_define_comparison("eq", "==")
_define_comparison("ne", "!=")
