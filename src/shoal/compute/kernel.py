"""The decorators that turn Python functions into machine code.

A kernel releases the GIL and allocates nothing: its driver hands it arrays to fill. That keeps
reference counting out of inner loops, memory in the driver's sight, and compilation short.
Arithmetic is strict IEEE, and division by zero gives an infinity or a NaN, as in NumPy.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

from shoal.compute.cache import KernelCache
from shoal.compute.compiler import OPTIONS, KernelCompiler, define_callee

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    compiled = numba.njit(function, nogil=True, pipeline_class=KernelCompiler, **OPTIONS)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Let kernels call a small function at no cost. From Python it stays a Python function."""
    define_callee(function, lambda *_: function, inlined=True)
    return function


def subroutine(function: Function) -> Function:
    """Let kernels call a large function, whose machine code is not copied into each caller."""
    define_callee(function, lambda *_: function, inlined=False)
    return function


def by_type(choose: Callable[..., Callable[..., Any]]) -> Callable[..., Any]:
    """Define a function for kernels whose body depends on the types of its arguments.

    `choose` receives their Numba types at compile time, and returns the plain function to inline.
    """

    def name(*arguments: Any) -> Any:
        raise TypeError(f"{choose.__name__} can only be called from a kernel")

    name.__name__ = name.__qualname__ = choose.__name__
    define_callee(name, choose, inlined=True)
    return name


def method(name: str) -> Callable[..., Any]:
    """Let kernels call the static method `name` of the named tuple that they pass first."""

    def choose(first: Any, *rest: Any) -> Any:
        return getattr(first.instance_class, name)

    choose.__name__ = name
    return by_type(choose)


def primitive(define: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation for kernels in LLVM instructions, as a Numba intrinsic."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(define))
