"""Bringing whole parts, and not only their sums, back from Dask's workers."""

from functools import partial
from typing import Any

from shoal.compute.parts import Parts, Place, Streamed
from shoal.compute.remote import Remote
from shoal.compute.threads import Threads

# These threads only wait for the workers.
_REQUESTS_AT_ONCE = 8


def _fetch(client: Any, block: Any, _: Place) -> Any:
    return block.compute(scheduler=client)


def fetched(parts: Parts, memory: int) -> Parts:
    """Return the same parts, made wherever they were, but arriving here a few at a time."""
    if not isinstance(parts, Remote):
        return parts
    return Streamed(parts.blocks, partial(_fetch, parts.client), memory, Threads(_REQUESTS_AT_ONCE))
