"""How a result came about. A command loads this before its work, so it imports little."""

import os
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from shoal.errors import InputError
from shoal.tables.folders import is_named_as_page
from shoal.tables.paths import FilePath

_LONGEST_LIST = 100
_DATA = ("by", "init")


class Run(NamedTuple):
    """What a command knows and a result does not. From Python, all of it has its default."""

    source: str | None = None
    command: str | None = None
    notes: Sequence[str] = ()
    by: str | None = None
    """The measure that orders the rules."""
    phrase: Callable[[str], str] = str
    """Turns each `parameter` in a sentence into what the user would type."""


def check_name(parameter: str, path: FilePath) -> None:
    """Refuse a name that no browser would open as a page, and that may be that of a data file."""
    if not is_named_as_page(Path(path)):
        raise InputError(f"`{parameter}` must end in .html, as in report.html, but is {path}.")


def shown_path(path: FilePath) -> str:
    """Return a path for a page to share. An absolute one would name its owner and their folders."""
    return Path(path).name if Path(path).is_absolute() else os.fspath(path)


def python_call(function: str, data: str, arguments: Mapping[str, Any]) -> str:
    """Write a call. An argument that may hold data, such as a label for each row, is left as ..."""
    given = (
        f"{name}={_data(value) if name in _DATA else _literal(value)}"
        for name, value in arguments.items()
    )
    return f"shoal.{function}({', '.join([data, *given])})"


def _data(value: Any) -> str:
    return repr(shown_path(value)) if isinstance(value, str | os.PathLike) else "..."


def _literal(value: Any) -> str:
    if value is None or isinstance(value, str | bool):
        return repr(value)
    if isinstance(value, Real):
        return str(value)
    if isinstance(value, os.PathLike):
        return repr(shown_path(value))
    if isinstance(value, Mapping) and len(value) <= _LONGEST_LIST:
        pairs = (f"{_literal(key)}: {_literal(each)}" for key, each in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple | set | frozenset) and len(value) <= _LONGEST_LIST:
        texts = map(_literal, value)
        return f"[{', '.join(texts if isinstance(value, Sequence) else sorted(texts))}]"
    return "..."
