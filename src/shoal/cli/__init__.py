"""The `shoal` command.

So that `--help` is quick, modules here import NumPy, Polars and the algorithms only when a command
runs.
"""

from shoal.cli.app import main

__all__ = ["main"]
