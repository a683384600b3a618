"""Ctrl-C ends the process at once, and leaves no half-written file.

An exception would be slower and less sure: it waits for threads that are compiling, and is lost if
it arrives inside one of LLVM's callbacks. Python runs a handler only once the main thread is back
from whichever library it has called, so another thread listens too.
"""

import os
import signal
import socket
from threading import RLock, Thread

from shoal.tables.paths import discard_drafts

_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP")
_STANDARD_ERROR = 2
_ERASE_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"

_ending = RLock()


def _exit(number: int, _: object = None) -> None:
    _ending.acquire()
    try:
        discard_drafts()
        if os.isatty(_STANDARD_ERROR):
            os.write(_STANDARD_ERROR, _ERASE_LINE_AND_SHOW_CURSOR)
    finally:
        os._exit(128 + number)


def exit_on_interrupt() -> None:
    """From here on, exit with 128 plus the number of a signal that the caller does not ignore."""
    numbers = [own for own in signal.Signals if own.name in _ENDINGS]
    numbers = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    ear, mouth = socket.socketpair()
    mouth.setblocking(False)
    signal.set_wakeup_fd(mouth.detach())

    def listen() -> None:
        while (number := ear.recv(1)[0]) not in numbers:
            pass
        _exit(number)

    Thread(target=listen, name="shoal-interrupt", daemon=True).start()
    for number in numbers:
        signal.signal(number, _exit)
