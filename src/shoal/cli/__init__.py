"""The `shoal` command.

So that `--help` is quick, modules here import NumPy, Polars and the algorithms only when a command
runs.
"""

from shoal.cli.interrupt import exit_on_interrupt


def main() -> None:
    """Run the command that the process was started with. Ctrl-C may come while it loads."""
    exit_on_interrupt()

    from shoal.cli.app import run

    run()
