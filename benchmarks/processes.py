"""Running a command or a script as a whole process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

_BYTECODE = Path(tempfile.gettempdir(), "shoal-benchmark-bytecode")


def python(*arguments: object, **variables: str) -> str:
    """Run Python with bytecode, as an installed package has it, and return its standard error."""
    if sys.dont_write_bytecode:
        variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(_BYTECODE)}
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | variables
    return subprocess.run(
        command, check=True, capture_output=True, text=True, env=environment
    ).stderr


def shoal(*arguments: object, **variables: str) -> str:
    """Run the command, and return its notes."""
    return python("-m", "shoal", *arguments, **variables)
