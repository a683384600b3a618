"""Refusing, in a forked process, the work that would wait for ever on Polars.

A fork copies Polars' pools but not their threads, and Polars cannot start them again. It starts
them at its first work, not when it is imported, and Linux shows them by name.
"""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from shoal.errors import ShoalError

_POOL_THREAD = re.compile(r"polars-\d|async-executor")


class _Polars:
    has_started = False
    is_stranded = False


def _before_fork() -> None:
    if "polars" in sys.modules:
        for name in Path("/proc/self/task").glob("*/comm"):
            with suppress(OSError):
                _Polars.has_started |= bool(_POOL_THREAD.match(name.read_text(errors="replace")))


def _in_child() -> None:
    _Polars.is_stranded = _Polars.has_started


if sys.platform == "linux":
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)


def require_polars() -> None:
    """Refuse to go on if Polars would never answer."""
    if _Polars.is_stranded:
        raise ShoalError(
            "Tables and baskets need Polars, which stops working in a process forked from one that "
            'has used it. Use multiprocessing.get_context("spawn"), joblib\'s default back end or '
            "threads, or fork before the first table or basket is read."
        )
