"""Ctrl-C ends the process at once, and leaves no half-written file.

An exception would be slower and less sure: it waits for threads that are compiling, and is lost if
it arrives inside one of LLVM's callbacks.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from shoal.tables.paths import discard_drafts

_STANDARD_ERROR = 2
_ERASE_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"


def _exit(number: int, frame: FrameType | None) -> None:
    discard_drafts()
    if os.isatty(_STANDARD_ERROR):
        os.write(_STANDARD_ERROR, _ERASE_LINE_AND_SHOW_CURSOR)
    os._exit(128 + number)


@contextmanager
def exiting_on_interrupt() -> Iterator[None]:
    """Exit with 130 on Ctrl-C and 143 on SIGTERM, unless the caller chose to ignore them."""
    before = {
        number: signal.signal(number, _exit)
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
