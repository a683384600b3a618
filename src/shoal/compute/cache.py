"""A cache of compiled kernels that cannot go stale.

Numba's own cache watches only the file that defines a function, so it runs old machine code after
a callee or a constant changes in another file. Here an entry's file name holds a digest of the
kernel's module and of all that the module imports from its package, directly or not. With one
file an entry and no index, two processes that compile at once cannot mix up their entries.
"""

import contextlib
import hashlib
import pickle
import re
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from shoal.compute.observer import Compiling, report

_IMPORT = re.compile(rb"^(?:from|import) ([\w.]+)", re.MULTILINE)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@cache
def _read(path: Path, package: Path) -> tuple[bytes, list[Path]]:
    """Return a source file's hash, and the files of `package` that it imports."""
    source = path.read_bytes()
    imported: list[Path] = []
    for name in _IMPORT.findall(source):
        top, *rest = name.decode().split(".")
        if top == package.name:
            target = package.joinpath(*rest)
            # `from package import name` may name any module in that package.
            imported += target.glob("*.py") if target.is_dir() else [target.with_suffix(".py")]
    return hashlib.sha256(source).digest(), imported


@cache
def _source_stamp(module: str, file: str) -> str:
    """Digest the source of `module`, all that it imports from its package, and the compiler."""
    path = Path(file)
    package = path.parents[max(module.count(".") - (path.stem != "__init__"), 0)]
    hashes: dict[Path, bytes] = {}
    waiting = [path]
    while waiting:
        path = waiting.pop()
        if path not in hashes:
            hashes[path], imported = _read(path, package)
            waiting += imported
    return _digest(sorted(hashes.values()), numba.__version__, np.__version__)


class KernelCache(FunctionCache):  # type: ignore[misc]
    """One kernel's compiled signatures, in the folder that Numba chooses for its module."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._name = function.__name__
        self._prefix = f"{function.__module__}.{function.__name__}-"
        self._stamp = _source_stamp(function.__module__, function.__code__.co_filename)

    def _entry(self, signature: Any, codegen: Any) -> Path:
        arguments = [str(argument) for argument in signature]
        python = self._impl.filename_base
        key = _digest(arguments, python, codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        return Path(self.cache_path, f"{self._prefix}{self._stamp}-{key}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            payload = pickle.loads(self._entry(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            report(Compiling(self._name))
            return None
        # Machine code needs only the runtime. Numba would load its whole compiler here.
        rtsys.initialize(context)
        return self._impl.rebuild(context, payload)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        entry = self._entry(signature, compiled.codegen)
        draft = entry.with_suffix(f".{uuid.uuid4().hex[:8]}")
        # A full disk costs the next process a compilation, not this one its result.
        with contextlib.suppress(OSError):
            try:
                draft.write_bytes(dumps(self._impl.reduce(compiled)))
                draft.replace(entry)
            finally:
                draft.unlink(missing_ok=True)
            for other in entry.parent.glob(f"{self._prefix}*.nbc"):
                if self._stamp not in other.name:
                    other.unlink()
