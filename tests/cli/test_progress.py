import io

import pytest
from rich.console import Console

from shoal.compute.observer import Compiling, Progress, report
from shoal.compute.progress import progress_bar


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(file, delay):
    console = Console(file=file, width=80, _environ={"TERM": "xterm"})
    with progress_bar(console, delay):
        report(Progress("Counting [items]", 1, 4))
        report(Progress("Refining", 3))
    return file.getvalue()


def test_long_work_gets_a_bar_on_a_terminal():
    output = shown(Terminal(), delay=0)
    assert all(part in output for part in ("Counting [items]", "25%", "Refining"))


@pytest.mark.parametrize(("file", "delay"), [(Terminal, 3600), (io.StringIO, 0)])
def test_short_work_and_pipes_get_none(file, delay):
    assert shown(file(), delay) == ""


def test_compiling_is_announced_once(shoal, examples, monkeypatch):
    monkeypatch.setattr(
        "shoal.cli.basket_summary.say_what_is_hidden",
        lambda *_: [report(Compiling(name)) for name in ("first", "second")],
    )
    result = shoal("itemsets", examples / "baskets.csv", "--min-support", 0.2)
    assert result.stderr.count("Shoal is compiling its kernels") == 1
    assert "compiling" not in result.stdout
