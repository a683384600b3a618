"""What only a real process can show: imports, signals and pipes."""

import os
import signal
import subprocess
import sys

import pytest

from shoal import __version__

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def start(*arguments, python=("-m", "shoal"), **options):
    command = [sys.executable, *python, *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, **options)


def packages_imported(*arguments):
    process = start(*arguments, python=("-X", "importtime", "-m", "shoal"))
    _, log = process.communicate()
    assert process.returncode == 0
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


def test_version(shoal):
    assert shoal("--version").stdout == f"shoal {__version__}\n"


def test_help_imports_nothing_heavy():
    imported = packages_imported("rules", "--help")
    assert "typer" in imported
    assert not imported & {"numba", "numpy", "polars"}


@pytest.mark.parametrize(
    "command", ["cluster penguins.csv -k 3", "rules baskets.csv --min-support 0.02"]
)
def test_commands_need_neither_scikit_learn_nor_pandas(examples, tmp_path, command):
    name, file, *flags = command.split()
    imported = packages_imported(name, examples / file, *flags, "-o", tmp_path / "out.csv")
    assert "polars" in imported
    assert not imported & {"sklearn", "pandas", "pyarrow"}


@posix_only
@pytest.mark.parametrize("flags", [("-o", "-"), ("--show", "5000")])
def test_a_closed_pipe_is_quiet(examples, flags):
    with start("itemsets", examples / "baskets.csv", "--min-count", 50, *flags) as process:
        process.stdout.close()
        said = [line for line in process.stderr if "compiling" not in line]
    assert (process.returncode, said) == (141, [])


WAIT_WHILE_WRITING = """
import sys
import polars
from shoal.cli import main

def write_half(frame, file):
    file.write(b"half")
    print("writing", flush=True)
    sys.stdin.read()

polars.DataFrame.write_parquet = write_half
main()
"""


@posix_only
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_an_interrupt_leaves_no_partial_file(examples, tmp_path, number, status):
    command = "itemsets", examples / "baskets.csv", "--min-count", 50, "-o", "out.parquet"
    with start(
        *command,
        python=("-c", WAIT_WHILE_WRITING),
        cwd=tmp_path,
        # A test run in the background inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "writing\n"
        assert len(list(tmp_path.iterdir())) == 1
        process.send_signal(number)
        assert process.wait(timeout=30) == status
        assert "Traceback" not in process.stderr.read()
    assert list(tmp_path.iterdir()) == []
