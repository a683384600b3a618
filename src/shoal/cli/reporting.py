"""`--report`: the flag, and what a command knows about its run that a result does not."""

import os
import shlex
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Context, Option

from shoal.cli.running import with_flags
from shoal.compute.observer import Progress, report
from shoal.errors import ShoalWarning
from shoal.report.run import Run, check_name, shown_path
from shoal.tables.wording import printable

if TYPE_CHECKING:
    from shoal.cli.screen import Screen

Report = Annotated[
    str | None,
    Option(metavar="FILE.html", help="Write a page to share: the finding, tables and figures."),
]

# A page is for sharing, so it names neither the user's folders nor their machines.
_HIDING: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("file", "output", "report", "save", "init"), shown_path),
    "scheduler": lambda _: "ADDRESS",
}


class Page(NamedTuple):
    """The report that a run may have been asked for, and the notes given so far."""

    context: Context
    screen: "Screen"
    notes: list[str]

    def write(self, result: Any, by: str | None = None) -> None:
        """Write the report of `result` if one was asked for, with rules in order of `by`."""
        path, file = self.context.params["report"], self.context.params["file"]
        if path is None:
            return
        report(Progress("Drawing the report", 0))
        from shoal.report.pages import write_report

        source = "standard input" if file == "-" else Path(file).name
        phrase = partial(with_flags, context=self.context)
        write_report(result, path, run=Run(source, _command(self.context), self.notes, by, phrase))
        self.screen.note(f"A report in {path}.", "Saved", "green")


@contextmanager
def page(context: Context, screen: "Screen") -> Iterator[Page]:
    """Check the report's name before any work, and keep the run's notes for it."""
    if context.params["report"] is not None:
        check_name("report", context.params["report"])
    notes: list[str] = []
    show = warnings.showwarning

    def keep(message: Any, category: type[Warning], *where: Any) -> None:
        if issubclass(category, ShoalWarning):
            notes.append(str(message))
        show(message, category, *where)

    warnings.showwarning = keep  # type: ignore[assignment]
    try:
        yield Page(context, screen, notes)
    finally:
        warnings.showwarning = show


def _command(context: Context) -> str:
    """Spell out the arguments and flags that the command was given, for a POSIX shell."""
    arguments, flags = [], []
    for parameter in context.command.params:
        source = context.get_parameter_source(str(parameter.name))
        if source is None or source.name != "COMMANDLINE":
            continue
        value = context.params[str(parameter.name)]
        values = [str(each) for each in (value if isinstance(value, list | tuple) else [value])]
        if parameter.name in _HIDING:
            values = list(map(_HIDING[parameter.name], values))
        if parameter.param_type_name == "argument":
            arguments += values
        elif isinstance(value, bool):
            flags.append((parameter.opts if value else parameter.secondary_opts)[0])
        else:
            flags += [word for each in values for word in (parameter.opts[0], each)]
    like_flags = any(word.startswith("-") and word != "-" for word in arguments)
    words = [*flags, "--", *arguments] if like_flags else [*arguments, *flags]
    return " ".join(map(_quoted, ["shoal", str(context.info_name), *words]))


def _quoted(word: str) -> str:
    """Quote a word. What a page cannot show, such as a line break, is given as its bytes."""
    if printable(word) == word:
        return shlex.quote(word)
    escaped = os.fsencode(word).decode("latin-1").encode("unicode_escape").decode()
    return "$'" + escaped.replace("'", r"\'") + "'"
