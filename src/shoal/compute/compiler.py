"""Numba's compiler, less the work that Shoal's kernels do not need.

Numba optimises every function in full and makes machine code of it, then does both again inside
each caller. Only a kernel is ever run, so here a callee is compiled once for each signature, and
only as far as LLVM's intermediate form.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags, compile_extra
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

if hasattr(os, "register_at_fork"):
    # A child of a process that was compiling would wait for ever for a thread that it lacks.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Leaves each function as it is, as the passes over the whole kernel will repeat the work."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _CalleeLibrary(_KernelLibrary):
    """Only ever linked into another."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(Compiler):  # type: ignore[misc]
    """The usual pipeline, ending in a `_KernelLibrary`."""

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _KernelLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


@cache
def _compiled(function: Callable[..., Any], kinds: tuple[Any, ...], inlined: bool) -> Any:
    options = {**OPTIONS, "nopython": True, "forceinline": inlined, "no_cpython_wrapper": True}
    flags = cpu_target.options.parse_as_flags(Flags(), options)
    flags.no_compile = True
    target = cpu_target.target_context
    library = _CalleeLibrary(target.codegen(), function.__qualname__)
    return compile_extra(
        cpu_target.typing_context, target, function, kinds, None, flags, {}, library
    )


def define_callee(
    name: Callable[..., Any], choose: Callable[..., Callable[..., Any]], *, inlined: bool
) -> None:
    """Make a call of `name` in a kernel run the function that `choose` gives for its types."""

    @cache
    def compiled(*kinds: Any) -> Any:
        return _compiled(choose(*kinds), kinds, inlined)

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(name)

        def generic(self, kinds: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            return None if keywords else compiled(*kinds).signature

    infer_global(name, types.Function(Template))

    @lower_builtin(name, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = compiled(*signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, values)
