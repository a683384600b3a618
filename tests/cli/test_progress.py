import io
import time
from functools import partial

import numba
import pytest
from rich.console import Console

from shoal.compute.aside import aside
from shoal.compute.observer import Compiling, Progress, observing, report
from shoal.compute.progress import bar_hidden, progress_bar

ERASE_LINE, SHOW_CURSOR = "\x1b[2K", "\x1b[?25h"


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def next_frame(self):
        """Wait for the bar to be drawn twice, since the first may have been under way."""
        start, deadline = self.tell(), time.monotonic() + 30
        while (text := self.getvalue()[start:]).count("0:00:") < 2:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return text.rpartition(ERASE_LINE)[2]


def console_on(file):
    return Console(file=file, width=80, _environ={"TERM": "xterm"})


@pytest.fixture
def terminal():
    file = Terminal()
    with progress_bar(console_on(file), delay=0):
        yield file
    assert SHOW_CURSOR in file.getvalue()


def test_work_that_reports_nothing_still_shows(terminal):
    assert "Working" in terminal.next_frame()


def test_a_share_shows_until_its_stage_is_complete(terminal):
    report(Progress("Counting [items]", 1, 4))
    frame = terminal.next_frame()
    assert all(part in frame for part in ("Counting [items]", "25%"))
    report(Progress("Counting", 4, 4))
    assert "%" not in terminal.next_frame()


def test_side_work_is_one_stage(terminal):
    with aside("Resampling"):
        report(Progress("Resampling", 1, 2))
        report(Progress("Clustering", 1, 10))
        assert "50%" in terminal.next_frame()
    assert "Resampling" not in terminal.next_frame()


def test_compiling_shows_for_as_long_as_it_lasts(terminal):
    report(Compiling("kernel"))
    with numba.core.event.trigger_event("numba:compile"):
        assert "Compiling" in terminal.next_frame()
    assert "Compiling" not in terminal.next_frame()


def test_the_bar_makes_way_for_output_and_comes_back(terminal):
    terminal.next_frame()
    with bar_hidden():
        assert terminal.getvalue().endswith(ERASE_LINE)
    assert "Working" in terminal.next_frame()


@pytest.mark.parametrize(("kind", "delay"), [(Terminal, 3600), (io.StringIO, 0)])
def test_short_work_and_pipes_get_none(kind, delay):
    file = kind()
    with progress_bar(console_on(file), delay):
        report(Progress("Counting", 1, 4))
        time.sleep(0.25)
    assert file.getvalue() == ""


@pytest.mark.parametrize(
    "command",
    [["cluster", "penguins.csv", "-k", 2], ["itemsets", "baskets.csv", "--min-support", 0.2]],
    ids=lambda command: command[0],
)
def test_a_command_has_its_bar_from_reading_to_writing(shoal, examples, monkeypatch, command):
    file, frames, stages = Terminal(), [], []
    bar = partial(progress_bar, console_on(file), 0)
    monkeypatch.setattr("shoal.compute.progress.progress_bar", lambda _: bar())

    def write_table(*_):
        frames.append(file.next_frame())
        return 0

    monkeypatch.setattr("shoal.tables.write.write_table", write_table)
    with observing(lambda event: isinstance(event, Progress) and stages.append(event.stage)):
        shoal(command[0], examples / command[1], *command[2:], "-o", "out.csv")
    assert stages[0] == "Reading"
    assert "Writing" in frames[0]


def test_compiling_is_announced_once(shoal, examples, monkeypatch):
    monkeypatch.setattr(
        "shoal.cli.basket_summary.say_what_is_hidden",
        lambda *_: [report(Compiling(name)) for name in ("first", "second")],
    )
    result = shoal("itemsets", examples / "baskets.csv", "--min-support", 0.2)
    assert result.stderr.count("Shoal is compiling its kernels") == 1
    assert "compiling" not in result.stdout
