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
import sys
import uuid
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.misc.appdirs import user_cache_dir

from shoal.compute.observer import Compiling, Unsaved, report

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


@cache
def _folders(source: Path) -> list[Path]:
    """Return where the kernels of the folder `source` are kept, in order of preference."""
    own = f"{source.name}-{_digest(str(source))}"
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, own)]
    return [source / "__pycache__", Path(user_cache_dir("shoal", appauthor=False), own)]


class KernelCache(NullCache):  # type: ignore[misc]
    """One kernel's compiled signatures.

    They are saved in the first folder that can be written, but read from any. So what an image's
    builder compiled serves a user who may not write there.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        self._prefix = f"{function.__module__}.{function.__name__}-"
        self._stamp = _source_stamp(function.__module__, function.__code__.co_filename)
        self._folders = _folders(Path(function.__code__.co_filename).parent)

    def _entries(self, signature: Any, codegen: Any) -> list[Path]:
        arguments = [str(argument) for argument in signature]
        python = sys.implementation.cache_tag
        key = _digest(arguments, python, codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        return [folder / f"{self._prefix}{self._stamp}-{key}.nbc" for folder in self._folders]

    def load_overload(self, signature: Any, context: Any) -> Any:
        for entry in self._entries(signature, context.codegen()):
            try:
                payload = pickle.loads(entry.read_bytes())
            except (OSError, EOFError, pickle.UnpicklingError):
                continue
            # Machine code needs only the runtime. Numba would load its whole compiler here.
            rtsys.initialize(context)
            return CompileResult._rebuild(context, *payload)
        report(Compiling(self._name))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # An address in the code would hold only for this process.
        assert not compiled.library.has_dynamic_globals, self._name
        content = dumps(compiled._replace(type_annotation=None)._reduce())
        for entry in self._entries(signature, compiled.codegen):
            # A full disk costs the next process a compilation, not this one its result.
            with contextlib.suppress(OSError):
                self._write(entry, content)
                return
        report(Unsaved(str(entry.parent)))

    def _write(self, entry: Path, content: bytes) -> None:
        entry.parent.mkdir(parents=True, exist_ok=True)
        draft = entry.with_suffix(f".{uuid.uuid4().hex[:8]}")
        try:
            draft.write_bytes(content)
            draft.replace(entry)
        finally:
            draft.unlink(missing_ok=True)
        for other in entry.parent.glob(f"{self._prefix}*.nbc"):
            if self._stamp not in other.name:
                other.unlink(missing_ok=True)
