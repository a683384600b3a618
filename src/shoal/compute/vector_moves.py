"""Moving numbers between arrays, vectors and lanes, for kernels.

An `index` is an integer or a tuple, never negative, into a C-ordered array; the lanes run along
its last axis. A number of lanes must be a constant.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from shoal.compute.arrays import CACHE_LINE, Array
from shoal.compute.kernel import inline, primitive
from shoal.compute.lanes import REGISTER_BYTES, Vector, as_vector, shuffle

_INT32 = ir.IntType(32)


def _address(context: Any, builder: Any, signature: Any, values: Any, reach: Any = 1) -> Any:
    """Emit the address of `array[index]`, which are the first two arguments of a primitive.

    With Numba's bounds checks on, also check that `reach` elements from there lie in the array.
    """
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True))
    else:
        parts = [(values[1], index_type)]
    indices = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    if context.enable_boundscheck:
        extra = cgutils.intp_t(reach) if isinstance(reach, int) else reach
        last = builder.add(indices[-1], builder.sub(extra, cgutils.intp_t(1)))
        cgutils.get_item_pointer(
            context, builder, array_type, array, [*indices[:-1], last], boundscheck=True
        )
    return cgutils.get_item_pointer(context, builder, array_type, array, indices)


def _are_constant(*counts: Any) -> bool:
    return all(isinstance(count, types.IntegerLiteral) for count in counts)


def _joined(builder: Any, vectors: list[Any]) -> Any:
    while len(vectors) > 1:
        picks = list(range(2 * vectors[0].type.count))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [shuffle(builder, left, right, picks) for left, right in pairs]
    return vectors[0]


@primitive
def lanes_in(_: Any, registers: Any, array: Any) -> Any:
    """Return, as a constant, how many elements of `array` fill so many of the host's registers."""
    if not _are_constant(registers):
        return None
    lanes = registers.literal_value * REGISTER_BYTES * 8 // array.dtype.bitwidth
    return types.literal(lanes)(registers, array), lambda *_: cgutils.intp_t(lanes)


@primitive
def lanes_of(_: Any, vector: Any) -> Any:
    """Return the number of lanes of `vector`, as a constant."""
    return types.literal(vector.lanes)(vector), lambda *_: cgutils.intp_t(vector.lanes)


@primitive
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Return the `lanes` elements that start at `array[index]`."""
    if not _are_constant(lanes) or array.layout != "C":
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, vector.lanes)
        pointer = builder.bitcast(address, context.get_value_type(vector).as_pointer())
        return builder.load(pointer, align=1)

    return vector(array, index, lanes), emit


@primitive
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes of `vector` to the elements that start at `array[index]`."""
    if vector.dtype != array.dtype or array.layout != "C" or not array.mutable:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, vector.lanes)
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=1)

    return types.void(array, index, vector), emit


def _prefetch(builder: Any, address: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, keep_close, as_data = _INT32(0), _INT32(3), _INT32(1)
    builder.call(function, [address, for_reading, keep_close, as_data])


@primitive
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the processor's cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        _prefetch(builder, builder.bitcast(address, cgutils.voidptr_t))

    return types.void(array, index), emit


@primitive
def prefetch_address(_: Any, address: Any) -> Any:
    """Do the same for the bytes at any address."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _prefetch(builder, builder.inttoptr(values[0], cgutils.voidptr_t))

    return types.void(types.intp), emit


@inline
def prefetch_row(matrix: Array, row: int) -> None:
    """Start to bring a whole row into the processor's cache."""
    for column in range(0, matrix.shape[1], CACHE_LINE // matrix.itemsize):
        prefetch(matrix, (row, column))


@primitive
def splat(_: Any, number: Any, lanes: Any) -> Any:
    """Return `number` in each of `lanes` lanes."""
    if not _are_constant(lanes):
        return None
    vector = Vector(types.unliteral(number), lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return as_vector(context, builder, values[0], number, vector)

    return vector(number, lanes), emit


@primitive
def load_spread(_: Any, array: Any, index: Any, count: Any, lanes: Any) -> Any:
    """Return `count` elements from `array[index]` on, each filling `lanes` lanes: a a b b c c."""
    if not _are_constant(count, lanes) or array.layout != "C":
        return None
    part = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values, count.literal_value)
        cells = [builder.gep(address, [_INT32(step)]) for step in range(count.literal_value)]
        parts = [as_vector(context, builder, builder.load(c), part.dtype, part) for c in cells]
        return _joined(builder, parts)

    return Vector(array.dtype, count.literal_value * part.lanes)(array, index, count, lanes), emit


@primitive
def repeat(_: Any, vector: Any, count: Any) -> Any:
    """Return `count` copies of `vector`, end to end: a b a b a b."""
    if not _are_constant(count):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _joined(builder, [values[0]] * count.literal_value)

    return Vector(vector.dtype, vector.lanes * count.literal_value)(vector, count), emit


@primitive
def split(_: Any, vector: Any, count: Any) -> Any:
    """Cut `vector` into a tuple of `count` equal parts. A loop over the tuple is unrolled."""
    if not _are_constant(count):
        return None
    lanes = vector.lanes // count.literal_value
    result = types.UniTuple(Vector(vector.dtype, lanes), count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        picks = [list(range(start, start + lanes)) for start in range(0, vector.lanes, lanes)]
        parts = [shuffle(builder, values[0], values[0], part) for part in picks]
        return context.make_tuple(builder, result, parts)

    return result(vector, count), emit


def _load_listed(
    context: Any, builder: Any, signature: Any, values: Any, count: int, lanes: int
) -> list[Any]:
    """Emit loads from the listed rows of a matrix, given `(matrix, rows, start, column)`."""
    matrix, rows, start, column = signature.args[:4]
    first = _address(context, builder, types.void(rows, start), values[1:3], count)
    index_type = types.Tuple((rows.dtype, column))
    pointer_type = context.get_value_type(Vector(matrix.dtype, lanes)).as_pointer()
    loaded = []
    for step in range(count):
        row = builder.load(builder.gep(first, [_INT32(step)]))
        place = values[0], context.make_tuple(builder, index_type, [row, values[3]])
        address = _address(context, builder, types.void(matrix, index_type), place, lanes)
        loaded.append(builder.load(builder.bitcast(address, pointer_type), align=1))
    return loaded


@primitive
def load_rows(
    _: Any, matrix: Any, rows: Any, start: Any, column: Any, count: Any, lanes: Any
) -> Any:
    """Return `matrix[rows[start:start + count], column:column + lanes]`, row after row."""
    if not _are_constant(count, lanes) or matrix.layout != "C":
        return None
    shape = count.literal_value, lanes.literal_value

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _joined(builder, _load_listed(context, builder, signature, values, *shape))

    return Vector(matrix.dtype, shape[0] * shape[1])(
        matrix, rows, start, column, count, lanes
    ), emit


@primitive
def load_columns(_: Any, matrix: Any, rows: Any, start: Any, column: Any, size: Any) -> Any:
    """Read the square `matrix[rows[start:start + size], column:column + size]` by columns.

    Returns a tuple of `size` vectors, one for each column, with the rows across the lanes.
    """
    if not _are_constant(size) or matrix.layout != "C":
        return None
    lanes = size.literal_value
    result = types.UniTuple(Vector(matrix.dtype, lanes), lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        square = _load_listed(context, builder, signature, values, lanes, lanes)
        return context.make_tuple(builder, result, _transposed(builder, square))

    return result(matrix, rows, start, column, size), emit


def _transposed(builder: Any, square: list[Any]) -> list[Any]:
    """Emit a transposition: swap the off-diagonal halves, then quarters, and so on."""
    size = half = len(square)
    while half := half // 2:
        upper = [lane - half + size if lane & half else lane for lane in range(size)]
        lower = [lane + size if lane & half else lane + half for lane in range(size)]
        square = [
            shuffle(
                builder, square[row & ~half], square[row | half], lower if row & half else upper
            )
            for row in range(size)
        ]
    return square
