"""How much memory there is, how much a caller allows, and refusing a job that would not fit."""

import re
from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any

from shoal.errors import InputError, TooLargeError

DEFAULT_MEMORY = "2GB"
"""What work that can stream may hold. It is fixed, so that no result depends on what is free."""

_LEAST_MEMORY = 100_000
_SIZE = re.compile(r"\s*(\d+(?:\.\d*)?)\s*([kmgt])(i?)b?\s*", re.IGNORECASE)

# Asking the system takes longer than a job this small.
_SURELY_FREE = 64 << 20

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# For each version of Linux's control groups, by its controller: the file of the limit, and the
# statistic of the memory that cannot be dropped.
_GROUP_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def memory_bytes(memory: Any) -> int:
    """Return a caller's `memory`: a size such as "500MB" or "2GiB", or a number of bytes."""
    size = int(memory) if isinstance(memory, Integral) else 0
    if isinstance(memory, str) and (match := _SIZE.fullmatch(memory)):
        power = "kmgt".index(match[2].lower()) + 1
        size = int(float(match[1]) * (1024 if match[3] else 1000) ** power)
    if size < _LEAST_MEMORY:
        raise InputError(
            f"`memory` must be a size such as 500MB or 2GB, and at least 100kB, not {memory!r}."
        )
    return size


def _room_in_groups() -> Iterator[int]:
    """Yield what is left under the limit of this process's control group, and of each above it."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        own = Path(name.lstrip("/"))
        for group in own, *own.parents:
            folder = _GROUPS / controller / group
            with suppress(OSError, ValueError, KeyError):
                limit, held = _GROUP_FILES[controller]
                used = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))[held]
                yield int((folder / limit).read_text()) - int(used)


def free_memory() -> int:
    """Return how many more bytes this process can use, within its container and its own limit."""
    import psutil

    room = [psutil.virtual_memory().available, *_room_in_groups()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (most := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            room.append(most - process.memory_info().vms)
    return max(int(min(room)), 0)


def in_words(n_bytes: float) -> str:
    """Return, say, "40 GB"."""
    unit, size = next((u, s) for u, s in (("TB", 1e12), ("GB", 1e9), ("MB", 0)) if n_bytes >= s)
    amount = n_bytes / (size or 1e6)
    return f"{amount:,.0f} {unit}" if amount >= 10 else f"{amount:.2g} {unit}"


def fits_in_memory(n_bytes: float) -> bool:
    """Say whether so many more bytes can be had."""
    return n_bytes <= _SURELY_FREE or n_bytes <= free_memory()


def require_memory(n_bytes: float, job: str, cure: str) -> None:
    """Refuse a `job` that needs `n_bytes` if they are not free. The `cure` is a sentence."""
    if not fits_in_memory(n_bytes):
        raise TooLargeError(
            f"{job} needs {in_words(n_bytes)} of memory, and {in_words(free_memory())} is free. "
            + cure
        )
