"""Laying out on a terminal what `narration` says of some segments."""

import math
import textwrap

from typer import Context

from shoal.cli.running import with_flags
from shoal.cli.screen import Screen
from shoal.compute.observer import Progress, report
from shoal.tables.wording import counted, percent
from shoal.workflows.segments import narration
from shoal.workflows.segments.methods import FLAT
from shoal.workflows.segments.result import Segments

# What fits across a terminal, and what a reader will look through.
_LETTERS_ACROSS = 100
_MOST_DOWN = 30
_MOST_TABLES = 2
_HEADING_WIDTH = 14


def _say(screen: Screen, text: str, heading: str = "") -> None:
    """Add a paragraph, broken at words if a person is watching."""
    first = f"  {heading}".ljust(_HEADING_WIDTH) if heading else ""
    if not screen.notes.is_terminal:
        screen.say(first + text)
        return
    width = max(min(screen.notes.width, _LETTERS_ACROSS), 3 * _HEADING_WIDTH)
    for line in textwrap.wrap(
        text, width, initial_indent=first, subsequent_indent=" " * len(first)
    ):
        screen.say(line)


def _show_table(screen: Screen, lines: list[list[str]]) -> int:
    """Print lines of a name, a cell a segment and one for all, as they fit. Count those shown."""
    k = len(lines[0]) - 2
    name_width, *widths = (max(map(len, column)) + 2 for column in zip(*lines, strict=True))
    across = max((_LETTERS_ACROSS - name_width) // max(widths) - 1, 1)
    across = k if name_width + sum(widths) <= _LETTERS_ACROSS + 2 else across
    if k > across and sum(max(map(len, line)) + 2 for line in lines) <= _LETTERS_ACROSS:
        heading, *rows, whole = zip(*lines, strict=True)
        screen.table(heading, [*rows[:_MOST_DOWN], whole])
        return min(k, _MOST_DOWN)
    shown = min(k, _MOST_TABLES * across)
    step = math.ceil(shown / math.ceil(shown / across))
    for start in range(1, shown + 1, step):
        heading, *rows = (
            (it[0], *it[start : min(start + step, shown + 1)], it[-1]) for it in lines
        )
        screen.table(heading, rows)
    return shown


def show_segments(screen: Screen, segments: Segments) -> None:
    """Print the finding, a table of the segments, and a portrait of each."""
    report(Progress("Describing the segments", 0))
    opening = [narration.headline(segments), *narration.findings(segments)]
    opening += [f"Caution: {caution}" for caution in segments.cautions]
    for paragraph in opening:
        _say(screen, paragraph)
    hidden = segments.k - _show_table(screen, narration.profile_lines(segments))
    more = f" Not shown: {counted(hidden, 'more segment')}." if hidden else ""
    if caption := (narration.profile_caption(segments) + more).strip():
        _say(screen, caption)
    described = segments.portraits[: narration.MOST_DESCRIBED]
    for portrait in described:
        screen.say()
        screen.say(narration.title(portrait, segments.noun))
        for heading, text in narration.description(segments, portrait):
            _say(screen, text, heading)
    if others := segments.k - len(described):
        screen.say()
        screen.say(f"For {counted(others, 'smaller segment')}, see --report or -o.")


def show_notes(screen: Screen, context: Context, segments: Segments) -> None:
    """Say what was done to the data, each step with the flag that changes it."""
    for text, parameter in segments.notes:
        flag = with_flags(f" [`{parameter}`]", context) if parameter else ""
        screen.note(text + flag)


def show_saved(screen: Screen, segments: Segments, path: str) -> None:
    """Say that the model was saved, and how well it stands for the segments."""
    model = segments.model
    message = f"The model in {path}."
    if model.agreement < 1 or model.method not in FLAT:
        share = percent(math.floor(model.agreement * 1000) / 1000)
        centres = counted(len(model.centres), "centre")
        message += f" Its {centres} agree with the labels on {share} of the rows."
    screen.note(message, "Saved", "green")
