"""Reading Python objects from a kernel, through functions of CPython's stable interface.

An object is its address, as `id` gives it. These operations take no references and check no types.
So a kernel calls them only between `hold_interpreter` and `release_interpreter`, on objects that
its driver keeps alive, and after `type_of` has shown that no Python code can run as a result.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from shoal.compute.kernel import primitive

_OBJECT = cgutils.voidptr_t
_SIZE = cgutils.intp_t
_INT = cgutils.int32_t

# The type is the last field of the header that all objects share, in every build of CPython.
_TYPE_OFFSET = object.__basicsize__ - types.intp.bitwidth // 8


def _call(name: str, result: Any, *parameters: Any) -> tuple[Any, Callable[..., Any]]:
    """Type and emit a call of a C function. In the kernel, all its values are integers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(result, parameters)
        arguments = [
            (builder.inttoptr if parameter is _OBJECT else builder.trunc)(value, parameter)
            for value, parameter in zip(values, parameters, strict=True)
        ]
        value = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
        if isinstance(result, ir.VoidType):
            return _SIZE(0)
        return (builder.ptrtoint if result is _OBJECT else builder.sext)(value, _SIZE)

    return types.intp(*[types.intp] * len(parameters)), emit


@primitive
def hold_interpreter(_: Any) -> Any:
    """Take the GIL, and return what `release_interpreter` needs."""
    return _call("PyGILState_Ensure", _INT)


@primitive
def release_interpreter(_: Any, held: Any) -> Any:
    """Give the GIL back."""
    return _call("PyGILState_Release", ir.VoidType(), _INT)


@primitive
def type_of(_: Any, address: Any) -> Any:
    """Return the address of an object's type."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        field = builder.add(values[0], _SIZE(_TYPE_OFFSET))
        return builder.load(builder.inttoptr(field, _SIZE.as_pointer()), typ=_SIZE)

    return types.intp(types.intp), emit


@primitive
def length_of(_: Any, sequence: Any) -> Any:
    """Return the length of a list or a tuple."""
    return _call("PyObject_Size", _SIZE, _OBJECT)


@primitive
def list_item(_: Any, sequence: Any, index: Any) -> Any:
    """Return an element of a list."""
    return _call("PyList_GetItem", _OBJECT, _OBJECT, _SIZE)


@primitive
def tuple_item(_: Any, sequence: Any, index: Any) -> Any:
    """Return an element of a tuple."""
    return _call("PyTuple_GetItem", _OBJECT, _OBJECT, _SIZE)


@primitive
def append(_: Any, sequence: Any, element: Any) -> Any:
    """Add an element to a list. With no memory left, it gives -1 and needs `clear_error`."""
    return _call("PyList_Append", _INT, _OBJECT, _OBJECT)


@primitive
def integer_value(_: Any, integer: Any) -> Any:
    """Return the value of an integer. One that does not fit gives -1 and needs `clear_error`."""
    return _call("PyLong_AsSsize_t", _SIZE, _OBJECT)


@primitive
def clear_error(_: Any) -> Any:
    """Drop the exception that an operation has set, and say whether there was one."""
    _, occurred = _call("PyErr_Occurred", _OBJECT)
    _, clear = _call("PyErr_Clear", ir.VoidType())

    def emit(*arguments: Any) -> Any:
        error = occurred(*arguments)
        clear(*arguments)
        return arguments[1].icmp_signed("!=", error, _SIZE(0))

    return types.boolean(), emit


@primitive
def string_hash(_: Any, string: Any) -> Any:
    """Return Python's hash of a string."""
    return _call("PyObject_Hash", _SIZE, _OBJECT)


@primitive
def compare_strings(_: Any, left: Any, right: Any) -> Any:
    """Return -1, 0 or 1 as `left` is less than, equal to or greater than `right`."""
    return _call("PyUnicode_Compare", _INT, _OBJECT, _OBJECT)
