"""The commands gathered under one name, and the process that runs them."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from shoal import __version__
from shoal.cli.assign import assign
from shoal.cli.cluster import cluster
from shoal.cli.image import image
from shoal.cli.itemsets import itemsets
from shoal.cli.recommend import recommend
from shoal.cli.rules import rules
from shoal.cli.warmup import warmup

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    # Plain help starts sooner, and usage errors then look like every other message.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (cluster, assign, itemsets, rules, recommend, image):
    app.command(no_args_is_help=True)(command)
app.command()(warmup)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"shoal {__version__}")
        raise typer.Exit


@app.callback()
def shoal(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find what goes together: similar rows, and items that occur together."""


def run() -> None:
    """Set the process up for one command, and run it."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # The data may have letters that the terminal's encoding lacks.
            stream.reconfigure(errors="backslashreplace")
    # The libraries load many objects and drop few. Searching those for garbage, as they load and
    # again at exit, would take a sixth of a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    app(prog_name="shoal")
